"""How training read a file, kept so that another file is read the same way."""

from dataclasses import dataclass, field, replace
from typing import Any

BLANK = "(blank)"


@dataclass(frozen=True)
class Attribute:
    """`kind` is "numeric", "date", "nominal", or "flag": one value, and blank elsewhere.

    `keys` are the categories in the order of their codes, and `missing` the marks of a gap.
    `unit` is what stood beside its numbers, and `day_first` the order of its dates, if they showed.
    """

    name: str
    kind: str
    missing: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    spellings: list[str] = field(default_factory=list)
    unit: str = ""
    day_first: bool | None = None

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("numeric", "date")


@dataclass(frozen=True)
class Recipe:
    """`columns` names every column of the training file, which places those of a headerless one.

    An estimator's recipe has no `target`, and no `columns` if it was fitted without names.
    """

    attributes: list[Attribute]
    columns: list[str]
    target: str | None
    separator: str | None = None
    decimal: str | None = None
    match_case: bool = False
    encoding: str | None = None

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> "Recipe":
        return replace(cls(**stored), attributes=[Attribute(**a) for a in stored["attributes"]])
