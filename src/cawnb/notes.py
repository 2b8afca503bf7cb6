"""Notes: what a user should know about their data or a fit. The report words them."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

Severity = Literal["warning", "advice", "info"]
SEVERITIES: tuple[Severity, ...] = ("warning", "advice", "info")


@dataclass(frozen=True)
class Note:
    """A finding, named by its `code`, with the `fields` that its message needs, as JSON values.

    A warning undermines the result, advice may call for action, and info only records a step.
    `sources` says what it concerns if that is not the training table: "test" or "incumbent". It
    is "guards" for what they would have done, had they been applied.
    """

    code: str
    severity: Severity
    fields: dict[str, Any] = field(hash=False)
    sources: tuple[str, ...] = ()

    def concerning(self, source: str) -> Self:
        """Return the same note about the test file or the incumbent."""
        return replace(self, sources=(source, *self.sources))

    def with_fields(self, **fields: Any) -> Self:
        """Return the same note with more fields."""
        return replace(self, fields=self.fields | fields)


def warning(code: str, **fields: Any) -> Note:
    """Return a note about something that undermines the result."""
    return Note(code, "warning", fields)


def advice(code: str, **fields: Any) -> Note:
    """Return a note about something that the user may want to change."""
    return Note(code, "advice", fields)


def info(code: str, **fields: Any) -> Note:
    """Return a note that needs no action."""
    return Note(code, "info", fields)
