"""The dialogs. An element with `data-dialog` opens one; what is done in it goes to a JSON route."""

from typing import Any
from urllib.parse import urlsplit

from dash import Input, set_props
from flask import request

from dmmd_dash.analysis.tasks import describe
from dmmd_dash.web import access, urls
from dmmd_dash.web.markup import fragment
from dmmd_dash.web.policy import is_loopback
from dmmd_dash.web.wiring import callback


@callback(Input("ask", "data"), prevent_initial_call=True)
def show_dialog(asked: dict[str, Any]) -> None:
    workspace, id_ = access.owner(), str(asked["id"])
    match asked["name"]:
        case "rename dataset":
            (dataset,) = workspace.datasets.get([id_])
            _open("Rename dataset", "rename.html", kind="datasets", id_=id_, name=dataset.name)
        case "delete dataset":
            (dataset,), used_by = workspace.datasets.get([id_]), workspace.datasets.used_by(id_)
            _open("Delete dataset", "delete.html", kind="datasets", id_=id_, name=dataset.name, used_by=used_by)
        case "rename comparison":
            title = workspace.comparisons.record(id_).title
            _open("Rename comparison", "rename.html", kind="comparisons", id_=id_, name=title)
        case "delete comparison":
            title = workspace.comparisons.record(id_).title
            _open("Delete comparison", "delete.html", kind="comparisons", id_=id_, name=title)
        case "rename monitor":
            _open("Rename monitor", "rename.html", kind="monitors", id_=id_, name=workspace.monitors.get(id_).name)
        case "delete monitor":
            _open("Delete monitor", "delete.html", kind="monitors", id_=id_, name=workspace.monitors.get(id_).name)
        case "monitor":
            record, result = workspace.comparisons.finished(id_), workspace.comparisons.result(id_)
            _open("Monitor from here on", "new_monitor.html", record=record, result=result)
        case "words":
            visit = access.visit(urls.comparison(id_))
            _open("In words", "words.html", visit=visit, edition=len(visit.comparison.artifacts(describe.TASK)))
        case "alerts":
            _open("Alerts", "alerts.html", monitor=workspace.monitors.get(id_))
        case "promote":
            _open("A new reference", "promote.html", history=workspace.monitors.history(workspace.monitors.get(id_)))
        case "tokens":
            _open("API tokens", "tokens.html", tokens=access.owner_in_person().sharing.tokens())
        case "share":
            # The browser's origin, since behind a proxy we may not know our own.
            site, query = access.policy().origin or asked["origin"] or request.host_url.rstrip("/"), asked["query"]
            links = {site + urls.shared(link.token) + query: link for link in workspace.sharing.links(id_)}
            local = is_loopback(urlsplit(site).hostname)
            kind = "monitor" if workspace.monitors.find(id_) else "comparison"
            _open(
                "Share this view",
                "share.html",
                kind=kind,
                id_=id_,
                links=links,
                query=query,
                copy=asked["copy"],
                local=local,
            )


def _open(heading: str, template: str, **values: Any) -> None:
    set_props("dialog", {"title": heading, "children": fragment(template, **values), "opened": True})
