"""Every address is built here."""

from collections.abc import Iterable
from urllib.parse import urlencode

from dmmd_dash.store.comparisons import Comparison, Selection

HOME = "/"
SETUP = "/new"


def with_query(path: str, /, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, safe=",")
    return f"{path}?{query}" if query else path


def setup(datasets: Iterable[str], extends: str | None = None) -> str:
    return with_query(SETUP, datasets=",".join(datasets), extends=extends)


def setup_like(earlier: Comparison, selections: Iterable[Selection]) -> str:
    types = {f"type.{name}": kind for name, kind in earlier.settings.column_types.items()}
    datasets = ",".join(each.dataset_id for each in selections if each.dataset_id)
    return with_query(SETUP, datasets=datasets, like=earlier.id, group=earlier.settings.group_by, **types)


def comparison(id_: str) -> str:
    return f"/c/{id_}"


def shared(token: str) -> str:
    return f"/s/{token}"


def dataset(id_: str) -> str:
    return f"/d/{id_}"


def image(address: str, digest: str, size: str = "small") -> str:
    return f"{address}/images/{digest}/{size}.webp"


def login(then: str) -> str:
    return with_query("/login", next=then if then != HOME else None)
