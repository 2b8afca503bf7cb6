"""How training read a file, kept so that another file is read the same way."""

from dataclasses import dataclass, field, replace
from typing import Any

BLANK = "(blank)"


@dataclass(frozen=True)
class Attribute:
    """`kind` is "numeric", "date", "nominal", or "flag": one value, and blank elsewhere.

    `keys` are the categories in the order of their codes, and `missing` the marks of a gap.
    """

    name: str
    kind: str
    missing: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    spellings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Recipe:
    """`columns` names every column of the training file, which places those of a headerless one."""

    attributes: list[Attribute]
    columns: list[str]
    target: str
    separator: str | None = None
    decimal: str | None = None
    match_case: bool = False

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> "Recipe":
        return replace(cls(**stored), attributes=[Attribute(**a) for a in stored["attributes"]])
