"""Who may see what. All Dash callbacks share one route, so the check is where the data is fetched: here.

The rest of the web layer can reach the store only through `owner_store` and `visit`.
"""

import hmac
import logging
import math
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, current_app, redirect, request, session
from werkzeug.exceptions import Forbidden, NotFound, TooManyRequests, Unauthorized
from werkzeug.wrappers import Response as Redirect

from dmmd_dash.analysis.kinds import COMPARE, PAIR
from dmmd_dash.analysis.result import Pair, Result
from dmmd_dash.render.scene import Scene
from dmmd_dash.render.words import counted
from dmmd_dash.store import Store
from dmmd_dash.store.comparisons import Comparison
from dmmd_dash.store.jobs import Job
from dmmd_dash.web import urls
from dmmd_dash.web.policy import Policy, is_loopback

log = logging.getLogger(__name__)

_SILENCE = 5
_FORWARDING_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Via")
# These hold no data, or check access themselves. Anything else, a route added later included, is the owner's.
_OPEN_PATHS = ("/healthz", "/login", "/_dash-layout", "/_dash-dependencies", "/_dash-update-component")
_OPEN_PREFIXES = ("/s/", "/assets/", "/_dash-component-suites/")


@dataclass(frozen=True)
class Visit:
    """Leave to read one comparison."""

    store: Store
    comparison: Comparison
    address: str
    """/c/<id> for the owner, /s/<token> through a share link."""

    @property
    def as_owner(self) -> bool:
        return urls.local(self.address).startswith("/c/")

    @cached_property
    def result(self) -> Result:
        later = [Pair(**pair) for pair in self.attached(PAIR)]
        return self.store.results.load(self.comparison.id).with_pairs(later)

    @cached_property
    def scene(self) -> Scene:
        names = self.store.comparisons.exemplar_names(self.comparison.id)
        atlas = partial(self.store.results.atlas, self.comparison.id)
        return Scene(self.result, partial(urls.image, self.address), names, self.attached, atlas, self.attachment)

    def job(self, kind: str, **parameters: str) -> Job | None:
        return self.store.jobs.latest(self.comparison.id, kind, **parameters)

    def finished(self) -> "Visit":
        if not (job := self.job(COMPARE)) or job.state != "done":
            raise NotFound("This comparison is not finished.")
        return self

    def attached(self, kind: str) -> list[Any]:
        return self.store.attached(self.comparison.id, kind)

    def attachment(self, kind: str, **parameters: str) -> Any:
        """Of the job with these parameters, or None until it is done."""
        job = self.job(kind, **parameters)
        return self.store.results.attachment(self.comparison.id, job.id) if job and job.state == "done" else None


def protect(server: Flask, store: Store, policy: Policy) -> None:
    server.extensions["dmmd"] = store, policy
    server.config.update(
        SECRET_KEY=policy.cookie_key,
        SESSION_COOKIE_NAME="dmmd",
        SESSION_COOKIE_HTTPONLY=True,
        SESSION_COOKIE_PATH=policy.prefix or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=(policy.public_url or "").startswith("https:"),
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
    )
    server.before_request(_guard)


def policy() -> Policy:
    found: Policy = current_app.extensions["dmmd"][1]
    return found


def owner_store() -> Store:
    if not _is_owner():
        raise Unauthorized("Log in to do this.")
    return _store()


def visit(address: str) -> Visit:
    """The comparison at /c/<id> or /s/<token>."""
    match urls.local(address).strip("/").split("/"):
        case ["c", id_]:
            comparison = owner_store().comparisons.get(id_)
            missing = "There is no such comparison. It may have been deleted."
        case ["s", token]:
            comparison = _store().comparisons.get(_store().shares.comparison(token) or "")
            missing = "This link does not work any more. Ask whoever sent it for a new one."
        case _:
            comparison, missing = None, "There is no such page."
    if comparison is None:
        raise NotFound(missing)
    return Visit(_store(), comparison, urls.at("/" + urls.local(address).strip("/")))


def log_in(attempt: str) -> bool:
    address = request.remote_addr or ""
    if wait := _store().logins.attempt(address):
        minutes = counted(math.ceil(wait / 60), "minute")
        raise TooManyRequests(
            f"There have been too many attempts. Try again in {minutes}.", retry_after=math.ceil(wait)
        )
    if correct := hmac.compare_digest(attempt.encode(), (policy().password or "").encode()):
        _store().logins.succeeded(address)
        session["owner"] = session.permanent = True
    log.log(
        logging.INFO if correct else logging.WARNING, "Login %s from %r", "accepted" if correct else "refused", address
    )
    return correct


def workers_alive() -> int:
    return _store().workers.alive()


def is_stranded(job: Job) -> bool:
    """A worker that has only just started, or cannot write, has no heartbeat either; so the job must be silent too."""
    return job.active and _store().catalogue.now() - job.heartbeat > _SILENCE and not workers_alive()


def _store() -> Store:
    found: Store = current_app.extensions["dmmd"][0]
    return found


def _is_owner() -> bool:
    return policy().password is None or bool(session.get("owner"))


def _guard() -> Redirect | None:
    if policy().password is None:
        # A web page can point its own name at 127.0.0.1, and a proxy can put us on the internet.
        forwarded = any(header in request.headers for header in _FORWARDING_HEADERS)
        if forwarded or not is_loopback(urlsplit(f"//{request.host}").hostname):
            raise Forbidden("Without a login, only this machine is served. Set DMMD_PASSWORD or DMMD_PUBLIC_URL.")
    origin = request.headers.get("Origin")
    is_foreign = origin and origin != policy().origin and origin.partition("://")[2] != request.host
    if is_foreign or (
        request.method not in ("GET", "HEAD")
        and request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    ):
        raise Forbidden("Requests from other sites are refused. Behind a proxy, set DMMD_PUBLIC_URL.")
    if request.path in _OPEN_PATHS or request.path.startswith(_OPEN_PREFIXES) or _is_owner():
        return None
    if request.method == "GET":
        return redirect(urls.login(urls.at(request.full_path.rstrip("?"))))
    raise Unauthorized("Log in to do this.")
