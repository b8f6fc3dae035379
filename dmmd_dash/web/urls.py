"""Every address is built here."""

from collections.abc import Iterable
from urllib.parse import urlencode

from flask import has_request_context, request

from dmmd_dash.store.comparisons import Comparison, Selection

HOME = "/"
SETUP = "/new"


def at(path: str) -> str:
    """As the browser knows it: with the prefix under which we are served."""
    return (request.script_root if has_request_context() else "") + path


def local(address: str) -> str:
    """The other way round."""
    return address.removeprefix(at("")) or HOME


def with_query(path: str, /, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, safe=",")
    return f"{path}?{query}" if query else path


def setup(datasets: Iterable[str], extends: str | None = None) -> str:
    return with_query(at(SETUP), datasets=",".join(datasets), extends=extends)


def setup_like(earlier: Comparison, selections: Iterable[Selection]) -> str:
    types = {f"type.{name}": kind for name, kind in earlier.settings.column_types.items()}
    datasets = ",".join(each.dataset_id for each in selections if each.dataset_id)
    return with_query(at(SETUP), datasets=datasets, like=earlier.id, group=earlier.settings.group_by, **types)


def comparison(id_: str) -> str:
    return at(f"/c/{id_}")


def shared(token: str) -> str:
    return at(f"/s/{token}")


def dataset(id_: str) -> str:
    return at(f"/d/{id_}")


def image(address: str, digest: str, size: str = "small") -> str:
    return f"{address}/images/{digest}/{size}.webp"


def login(then: str) -> str:
    return with_query(at("/login"), next=then if then != at(HOME) else None)
