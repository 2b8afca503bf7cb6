"""The error type for a user's mistake, the warning type, and helpers that format messages."""

import errno
import math
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """A mistake in a config or a file. The message names the place and the remedy."""


class Problems:
    """The errors of several columns, which are raised together so that one run names them all."""

    def __init__(self) -> None:
        self._by_position: dict[int, InputError] = {}

    def attempt(self, step: Callable[..., None], position: int, *arguments: Any) -> None:
        """Take a step for the column at this position, and keep its first error."""
        try:
            step(position, *arguments)
        except InputError as error:
            self._by_position.setdefault(position, error)

    def raise_any(self, most: int = 20) -> None:
        errors = [self._by_position[position] for position in sorted(self._by_position)]
        if len(errors) == 1:
            raise errors[0]
        if errors:
            shown = f", of which these are the first {most}" if len(errors) > most else ""
            lines = "".join(f"\n- {error}" for error in errors[:most])
            raise InputError(f"{len(errors):,} columns have a problem{shown}:{lines}")


class DataWarning(UserWarning):
    """The data can be used, but is probably not what was meant.

    Examples
    --------
    >>> import warnings
    >>> from cawnb import DataWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", DataWarning)
    """


def quoted(text: object, width: int = 60) -> str:
    """Return the text in quotes, truncated to `width` characters."""
    shown = str(text)
    return repr(shown if len(shown) <= width else shown[: width - 1] + "…")


def system_problem(error: OSError) -> str:
    """Describe an operating system error, such as a full disk, and what to do about it."""
    place = f" ({error.filename})" if error.filename else ""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    remedy = "Free some space, or write elsewhere" if is_full else "Correct that"
    return f"{error.strerror or error}{place}. {remedy}, and repeat the command."


def listing(items: Iterable[str], most: int = 12) -> str:
    """Join the first `most` items with commas, and say how many more there are."""
    all_items = list(items)
    more = f" and {len(all_items) - most:,} more" if len(all_items) > most else ""
    return ", ".join(all_items[:most]) + more


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as `1 row` or `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(proportion: float) -> str:
    """Format a proportion in percent, without the % sign. Below 1%, keep two significant digits."""
    if math.isnan(proportion):
        return "–"
    value, places = 100 * proportion, 1
    if 1e-4 <= abs(value) < 0.995:
        places = 1 - math.floor(math.log10(abs(float(f"{value:.2g}"))))
    return f"{value:z.{places}f}"


def suggestion(wrong: object, valid: Iterable[str], otherwise: str | None = None) -> str:
    """Suggest the closest valid word. If none is close, return `otherwise` or list the choices."""
    names = {name.casefold(): name for name in valid}
    near = get_close_matches(str(wrong).casefold(), names, n=1)
    if near:
        return f"Did you mean {quoted(names[near[0]])}?"
    return otherwise or f"Choose from: {listing(names.values(), most=30)}."
