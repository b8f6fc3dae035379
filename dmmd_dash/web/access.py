"""Who may see what. All Dash callbacks share one route, so the check is where the data is fetched: here.

The rest of the web layer can reach the services only through `owner`, `visit` and `monitor_visit`.
"""

import hmac
import logging
import math
from datetime import timedelta
from urllib.parse import urlsplit

from flask import Flask, current_app, redirect, request, session
from werkzeug.exceptions import Forbidden, InternalServerError, NotFound, TooManyRequests, Unauthorized
from werkzeug.wrappers import Response

from dmmd_dash import config
from dmmd_dash.errors import DamagedError, NotFoundError
from dmmd_dash.phrases import counted
from dmmd_dash.services.records import TOKEN_PREFIX
from dmmd_dash.services.workspace import Workspace
from dmmd_dash.web import urls
from dmmd_dash.web.policy import Policy, is_loopback
from dmmd_dash.web.visit import MonitorVisit, Visit

log = logging.getLogger(__name__)

_FORWARDING_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Via")
# These hold no data, or check access themselves. Anything else, a route added later included, is the owner's.
_OPEN_PATHS = ("/healthz", "/login", "/_dash-layout", "/_dash-dependencies", "/_dash-update-component")
_OPEN_PREFIXES = ("/s/", "/assets/", "/_dash-component-suites/")


def protect(server: Flask, workspace: Workspace, policy: Policy) -> None:
    server.extensions["dmmd"] = workspace, policy
    server.config.update(
        SECRET_KEY=policy.cookie_key,
        SESSION_COOKIE_NAME="dmmd",
        SESSION_COOKIE_HTTPONLY=True,
        SESSION_COOKIE_PATH=policy.prefix or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=(policy.public_url or "").startswith("https:"),
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=config.LOGIN_DAYS),
    )
    server.before_request(_guard)
    server.register_error_handler(DamagedError, lambda error: InternalServerError(str(error)))
    server.register_error_handler(NotFoundError, lambda error: NotFound(str(error)))


def policy() -> Policy:
    found: Policy = current_app.extensions["dmmd"][1]
    return found


def owner() -> Workspace:
    """Return the workspace, to its owner alone."""
    if not _is_owner():
        raise Unauthorized("Log in to do this.")
    return _workspace()


def owner_in_person() -> Workspace:
    """Return the workspace to its owner, but not for an API token."""
    if (_bearer() or "").startswith(TOKEN_PREFIX):
        raise Forbidden("A token cannot manage tokens. Log in to the dashboard, or use “dmmd token”.")
    return owner()


def monitor_visit(address: str) -> MonitorVisit | None:
    """Grant leave to read the monitor at /m/<id> or /s/<token>. Returns None if that is no monitor's address."""
    match urls.local(address).strip("/").split("/"):
        case ["m", key]:
            monitor = owner().monitors.get(key)
        case ["s", token] if shared := _workspace().sharing.monitor_shared_by(token):
            monitor = shared
        case _:
            return None
    return MonitorVisit(_workspace(), monitor, urls.at("/" + urls.local(address).strip("/")))


def visit(address: str) -> Visit:
    """Grant leave to read the comparison at /c/<id> or /s/<token>."""
    match urls.local(address).strip("/").split("/"):
        case ["c", id_]:
            record = owner().comparisons.record(id_)
        case ["s", token]:
            record = _workspace().sharing.shared_by(token)
        case _:
            raise NotFoundError("There is no such page.")
    return Visit(_workspace(), record, urls.at("/" + urls.local(address).strip("/")))


def log_in(attempt: str) -> bool:
    address = request.remote_addr or ""
    if wait := _workspace().sharing.count_login_attempt(address):
        minutes = counted(math.ceil(wait / 60), "minute")
        raise TooManyRequests(
            f"There have been too many attempts. Try again in {minutes}.", retry_after=math.ceil(wait)
        )
    if correct := hmac.compare_digest(attempt.encode(), (policy().password or "").encode()):
        session["owner"], session.permanent = _workspace().sharing.log_in(address), True
    log.log(
        logging.INFO if correct else logging.WARNING, "Login %s from %r", "accepted" if correct else "refused", address
    )
    return correct


def log_out() -> None:
    """End the login here too, since a copy of the cookie may be elsewhere."""
    _workspace().sharing.log_out(str(session.pop("owner", "")))
    session.clear()


def workers_alive() -> int | None:
    return _workspace().jobs.workers_alive()


def _workspace() -> Workspace:
    workspace: Workspace = current_app.extensions["dmmd"][0]
    return workspace


def _bearer() -> str | None:
    """Return the token that a request to the API came with. Elsewhere the header is a proxy's business."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" and request.path.startswith(urls.API) else None


def _is_owner() -> bool:
    if (token := _bearer()) is not None and (token.startswith(TOKEN_PREFIX) or "owner" not in session):
        return _workspace().sharing.is_token(token)
    return policy().password is None or (
        "owner" in session and _workspace().sharing.is_logged_in(str(session["owner"]))
    )


def _guard() -> Response | None:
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
    if request.path.startswith(urls.API):
        problem = (
            "Log in, or send “Authorization: Bearer TOKEN”."
            if _bearer() is None
            else "This token is wrong, or revoked."
        )
        return current_app.make_response(({"error": problem}, 401, {"WWW-Authenticate": "Bearer"}))
    if request.method == "GET":
        return redirect(urls.login(urls.at(request.full_path.rstrip("?"))))
    raise Unauthorized("Log in to do this.")
