"""Explicit, versioned schemas for whatever is stored or published.

A schema lists the keys under which each dataclass is written. So renaming a field changes no file: the schema
refuses to load until it says `stored_key=new_name`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from dmmd_dash.errors import InputError

Value = TypeVar("Value")
Keys = Mapping[type, str]
"""Each dataclass's stored keys, between spaces. `key=field` is for a field whose name is not its key."""

_hints = cache(get_type_hints)


class Schema(Generic[Value]):
    """How values of one type are written as JSON values and NumPy arrays, and read back.

    Parameters
    ----------
    type_
        A dataclass, or a list of them.
    keys
        The keys of every dataclass within it.
    upgrades
        Functions from the content of version 1 to that of version 2, from 2 to 3, and so on. A new key whose field
        has a default needs none.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> @dataclass
    ... class Size:
    ...     rows: int
    >>> Schema(Size, {Size: "n=rows"}).dump(Size(3))
    {'n': 3}
    """

    def __init__(self, type_: type[Value], keys: Keys, upgrades: Sequence[Callable[[Any], Any]] = ()) -> None:
        self._type, self._upgrades = type_, upgrades
        self._fields = {
            record: {entry.partition("=")[0]: entry.rpartition("=")[2] for entry in listed.split()}
            for record, listed in keys.items()
        }
        for record in _records_in(type_):
            names = [field.name for field in fields(record)]
            if record not in self._fields or sorted(self._fields[record].values()) != sorted(names):
                raise TypeError(f"The schema must give a key to each field of {record.__name__}: {' '.join(names)}.")

    @property
    def version(self) -> int:
        return len(self._upgrades) + 1

    @property
    def keys(self) -> list[str]:
        """The keys of the outermost dataclass."""
        return list(self._fields[self._type])

    def dump(self, value: Value) -> Any:
        return self._dumped(value)

    def load(self, content: Any, version: int | None = None, context: Mapping[str, Any] | None = None) -> Value:
        """Upgrade content from its `version`, by default the current one, and check it against the fields' types.

        Raises pydantic's `ValidationError` if it does not fit. `context` goes to pydantic's validators.
        """
        if version is not None and version > self.version:
            raise InputError(f"This has format {version}, which needs a newer dmmd-dash.")
        for upgrade in self._upgrades[(version or self.version) - 1 :]:
            content = upgrade(content)
        loaded: Value = self._adapter.validate_python([self._renamed(self._type, content)], context=context)[0]
        return loaded

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        # Only a container takes a configuration, which it then hands down.
        container: Any = list
        return TypeAdapter(container[self._type], config=ConfigDict(arbitrary_types_allowed=True))

    def _dumped(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._dumped(part) for part in value]
        if isinstance(value, dict):
            return {key: self._dumped(part) for key, part in value.items()}
        if type(value) in self._fields:
            return {key: self._dumped(getattr(value, name)) for key, name in self._fields[type(value)].items()}
        return value.item() if isinstance(value, np.generic) else value

    def _renamed(self, hint: Any, content: Any) -> Any:
        """Put field names in place of stored keys. Content of another shape is left for pydantic to refuse."""
        parts = [part for part in get_args(hint) if part not in (NoneType, ...)]
        if not _has_records(hint):
            return content
        if hint in self._fields and isinstance(content, Mapping):
            present = ((name, content[key]) for key, name in self._fields[hint].items() if key in content)
            return {name: self._renamed(_hints(hint)[name], value) for name, value in present}
        if get_origin(hint) in (Union, UnionType, Annotated):
            return self._renamed(parts[0], content)
        if parts and isinstance(content, Mapping):
            return {key: self._renamed(parts[-1], value) for key, value in content.items()}
        if parts and isinstance(content, list):
            return [self._renamed(parts[place % len(parts)], value) for place, value in enumerate(content)]
        return content


def _records_in(hint: Any) -> Iterator[type]:
    if isinstance(hint, type) and is_dataclass(hint):
        yield hint
        parts = tuple(_hints(hint).values())
    else:
        parts = get_args(hint)
    for part in parts:
        yield from _records_in(part)


@cache
def _has_records(hint: Any) -> bool:
    return any(_records_in(hint))


@dataclass(frozen=True)
class InMemory(Generic[Value]):
    """A loader of a value that was never stored. Unlike a lambda, it can be sent to another process."""

    value: Value

    def __call__(self) -> Value:
        return self.value
