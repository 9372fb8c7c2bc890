"""The names under which dataclasses are stored in files, which outlive their Python names.

    @stored("max_pool", "window clamp")
    @dataclass(frozen=True, eq=False, kw_only=True)
    class MaxPool(Layer): ...

A stored name never changes. If the field `clamp` becomes `limits`, the declaration becomes
`@stored("max_pool", "window", clamp="limits")`, and every file stays as it is. A field that is
added later needs a default, which older files then get.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)


@dataclass(frozen=True)
class Schema:
    """How one dataclass is stored. `attributes` has the Python name for each stored key."""

    kind: str
    type: type
    attributes: Mapping[str, str]

    def values(self, instance: object) -> dict[str, Any]:
        """The instance's fields, by stored key."""
        return {key: getattr(instance, name) for key, name in self.attributes.items()}

    def make(self, values: Mapping[str, Any]) -> Any:
        """The reverse of `values`."""
        if unknown := values.keys() - self.attributes.keys():
            raise ValueError(f"a {self.kind} has no {min(unknown)!r}")
        return self.type(**{self.attributes[key]: value for key, value in values.items()})


BY_KIND: dict[str, Schema] = {}
BY_TYPE: dict[type, Schema] = {}


def stored(kind: str, keys: str = "", /, **renamed: str) -> Callable[[Class], Class]:
    """Declare a dataclass's stored name, and a stored key for each field that it does not inherit.

    `keys` lists those that equal their field's name, and `renamed` maps any others to theirs.
    """

    def declare(cls: Class) -> Class:
        bases = [BY_TYPE[base] for base in reversed(cls.__mro__) if base in BY_TYPE]
        attributes = {key: name for base in bases for key, name in base.attributes.items()}
        attributes |= {key: key for key in keys.split()} | renamed
        if unmatched := set(attributes.values()) ^ {field.name for field in fields(cls)}:
            raise TypeError(f"@stored and the fields of {cls.__name__} differ: {sorted(unmatched)}")
        if kind in BY_KIND:
            raise TypeError(f"{BY_KIND[kind].type.__name__} is already stored as {kind!r}")
        BY_KIND[kind] = BY_TYPE[cls] = Schema(kind, cls, attributes)
        return cls

    return declare
