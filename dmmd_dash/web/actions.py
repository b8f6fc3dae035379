"""What the owner can do. A button or form with `data-action` sends its fields to the function of that name."""

import logging
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from dash import Input
from flask import request
from werkzeug.exceptions import HTTPException, NotFound

from dmmd_dash.analysis.kinds import COMPARE, MODELS
from dmmd_dash.errors import InputError
from dmmd_dash.examples import EXAMPLES
from dmmd_dash.jobs.launch import Launcher
from dmmd_dash.jobs.saving import record
from dmmd_dash.store import Store
from dmmd_dash.store.catalogue import is_full
from dmmd_dash.store.comparisons import Comparison
from dmmd_dash.store.datasets import StoredDataset
from dmmd_dash.web import access, urls
from dmmd_dash.web.cache import forget_views
from dmmd_dash.web.policy import is_loopback
from dmmd_dash.web.query import Query
from dmmd_dash.web.replies import DISK_FULL, dialog, go, notify, redraw
from dmmd_dash.web.wiring import callback

log = logging.getLogger(__name__)

ACTIONS: dict[str, Callable[..., None]] = {}


def action(function: Callable[..., None]) -> Callable[..., None]:
    ACTIONS[function.__name__] = function
    return function


@callback(Input("action", "data"), prevent_initial_call=True)
def act(sent: dict[str, Any]) -> None:
    store = access.owner_store()
    ACTIONS[sent["action"]](store, **sent["fields"])


def on_error(error: Exception) -> None:
    """Whatever goes wrong in a callback, the user is told."""
    if isinstance(error, HTTPException):
        go()  # The page itself says why it is no longer to be had.
    elif isinstance(error, InputError):
        notify(str(error), problem=True)
    elif is_full(error):
        notify(DISK_FULL, problem=True)
    else:
        log.error("A callback failed", exc_info=error)
        notify("Something went wrong. Try again; the server’s log has the details.", problem=True)


@action
def run_example(store: Store, name: str) -> None:
    go(urls.comparison(Launcher(store).example(EXAMPLES[name])))


@action
def choose_datasets(store: Store, chosen: str = "") -> None:
    if not chosen:
        raise InputError("Tick the datasets to compare first.")
    go(urls.setup(chosen.split(",")))


@action
def merge_datasets(store: Store, ids: str, query: str) -> None:
    """`ids` holds groups, with commas within each and spaces between them."""
    page, wholes = Query(query), dict[str, str]()
    for parts in (group.split(",") for group in ids.split()):
        wholes |= dict.fromkeys(parts, store.datasets.merge(parts))
    chosen = dict.fromkeys(wholes.get(id_, id_) for id_ in page.words("datasets"))
    go(urls.setup(chosen, page.values.get("extends")), replace=True)


@action
def ask_rename_dataset(store: Store, id_: str) -> None:
    dialog("Rename dataset", "rename.html", action="rename_dataset", id_=id_, name=_dataset(store, id_).name)


@action
def rename_dataset(store: Store, id_: str, name: str) -> None:
    store.datasets.rename(id_, name)
    redraw()


@action
def ask_delete_dataset(store: Store, id_: str) -> None:
    values = {"id_": id_, "name": _dataset(store, id_).name, "used_by": store.datasets.used_by(id_)}
    dialog("Delete dataset", "delete.html", action="delete_dataset", **values)


@action
def delete_dataset(store: Store, id_: str) -> None:
    store.datasets.delete(id_)
    log.info("Dataset %r deleted", id_)
    redraw()


@action
def ask_rename_comparison(store: Store, id_: str) -> None:
    dialog("Rename comparison", "rename.html", action="rename_comparison", id_=id_, name=_comparison(id_).title)


@action
def rename_comparison(store: Store, id_: str, name: str) -> None:
    store.comparisons.rename(id_, name)
    go()


@action
def ask_delete_comparison(store: Store, id_: str) -> None:
    dialog("Delete comparison", "delete.html", action="delete_comparison", id_=id_, name=_comparison(id_).title)


@action
def delete_comparison(store: Store, id_: str) -> None:
    store.comparisons.delete(id_)
    forget_views()
    log.info("Comparison %r deleted", id_)
    go(urls.at(urls.HOME))


@action
def name_exemplar(store: Store, id_: str, position: str, name: str) -> None:
    store.comparisons.name_exemplar(_comparison(id_).id, int(position), name)
    redraw()


@action
def remove_model(store: Store, id_: str, model: str) -> None:
    if found := access.visit(urls.comparison(id_)).finished().scene.models.get(int(model)):
        record(store, id_, MODELS, [vars(found.withdrawn())])
        notify(f"“{found.name}” was removed. Attach its file again to bring it back.")
    redraw()


@action
def cancel_job(store: Store, id_: str) -> None:
    store.jobs.cancel(id_)  # The page that watches it will notice.


@action
def request_job(store: Store, id_: str, kind: str, **parameters: str) -> None:
    Launcher(store).request(_comparison(id_).id, kind, **parameters)
    (go if kind == COMPARE else redraw)()


@action
def resize_comparison(store: Store, id_: str, count: str, query: str) -> None:
    view = Query(query).values.get("view")
    go(urls.with_query(urls.comparison(Launcher(store).resize(_comparison(id_), int(count))), view=view))


@action
def derive_comparison(store: Store, id_: str, job: str, level: str = "0") -> None:
    if (found := store.jobs.get(job)) is None:
        raise NotFound
    go(urls.comparison(Launcher(store).derive(_comparison(id_), found, int(level))))


@action
def share(store: Store, id_: str, query: str, origin: str) -> None:
    store.shares.token(_comparison(id_).id)
    _list_links(store, id_, query, origin, copy=True)


@action
def add_link(store: Store, id_: str, query: str, origin: str) -> None:
    store.shares.create(_comparison(id_).id)
    _list_links(store, id_, query, origin, copy=True)


@action
def set_expiry(store: Store, id_: str, token: str, days: str, query: str, origin: str) -> None:
    store.shares.expire(token, None if days == "never" else int(days) * 86_400)
    _list_links(store, id_, query, origin)


@action
def revoke_link(store: Store, id_: str, token: str, query: str, origin: str) -> None:
    store.shares.revoke(id_, token)
    _list_links(store, id_, query, origin)


@action
def stop_sharing(store: Store, id_: str) -> None:
    store.shares.revoke(id_)
    redraw()
    notify("Links to this comparison no longer work.")


def _list_links(store: Store, id_: str, query: str, origin: str, copy: bool = False) -> None:
    """`origin` is the browser's, since behind a proxy we may not know our own."""
    site = access.policy().origin or origin or request.host_url.rstrip("/")
    links = {site + urls.shared(link.token) + query: link for link in store.shares.links(id_)}
    local = is_loopback(urlsplit(site).hostname)
    dialog("Share this view", "share.html", id_=id_, links=links, query=query, copy=copy, local=local)


def _comparison(id_: str) -> Comparison:
    return access.visit(urls.comparison(id_)).comparison


def _dataset(store: Store, id_: str) -> StoredDataset:
    for dataset in store.datasets.get([id_]):
        return dataset
    raise NotFound
