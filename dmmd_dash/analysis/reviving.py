"""Stored work, as the dataclasses that it was written from."""

from functools import cache
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter

Kind = TypeVar("Kind")


def revived(kind: type[Kind], content: Any) -> Kind:
    key: Any = kind
    found: Kind = _adapter(key).validate_python([content])[0]
    return found


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # Only a container takes a configuration, which it then hands down.
    return TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True))
