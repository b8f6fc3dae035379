"""Every address is built here."""

from collections.abc import Iterable
from urllib.parse import urlencode

from flask import has_request_context, request

from dmmd_dash.services.records import ComparisonInput, ComparisonRecord

HOME = "/"
SETUP = "/new"
API = "/api/v1"


def at(path: str) -> str:
    """Put the served prefix in front of a path."""
    return (request.script_root if has_request_context() else "") + path


def local(address: str) -> str:
    """Strip the served prefix from an address."""
    return address.removeprefix(at("")) or HOME


def with_query(path: str, /, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, safe=",")
    return f"{path}?{query}" if query else path


def setup(datasets: Iterable[str], extends: str | None = None) -> str:
    return with_query(at(SETUP), datasets=",".join(datasets), extends=extends)


def setup_like(earlier: ComparisonRecord, inputs: Iterable[ComparisonInput]) -> str:
    types = {f"type.{name}": kind for name, kind in earlier.settings.column_types.items()}
    datasets = ",".join(given.dataset_id for given in inputs if given.dataset_id)
    group, boxes = earlier.settings.group_by, "1" if earlier.settings.boxes else None
    return with_query(at(SETUP), datasets=datasets, like=earlier.id, group=group, boxes=boxes, **types)


def api(*parts: object) -> str:
    return "/".join([at(API), *map(str, parts)])


def comparison(id_: str) -> str:
    return at(f"/c/{id_}")


def monitor(id_: str) -> str:
    return at(f"/m/{id_}")


def shared(token: str) -> str:
    return at(f"/s/{token}")


def dataset(id_: str) -> str:
    return at(f"/d/{id_}")


def image(address: str, picture: str, size: str = "small") -> str:
    return f"{address}/images/{picture}/{size}.webp"


def login(then: str) -> str:
    return with_query(at("/login"), next=then if then != at(HOME) else None)
