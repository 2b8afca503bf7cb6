"""What a config can say about reading and labelling a file."""

from dataclasses import dataclass, field

ColumnReference = str | int


@dataclass(frozen=True)
class ReadingOptions:
    """The meanings are documented on the config's `DatasetEntry`."""

    target: ColumnReference | None = None
    positive: list[str] = field(default_factory=list)
    negative: list[str] = field(default_factory=list)
    member: str | None = None
    columns: list[str] = field(default_factory=list)
    drop: list[ColumnReference] = field(default_factory=list)
    nominal: list[ColumnReference] | str = field(default_factory=list)
