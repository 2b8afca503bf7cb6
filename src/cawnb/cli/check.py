"""`cawnb check`: test whether a model still works on new data."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from cawnb.cli.settings import parse_settings
from cawnb.errors import system_problem
from cawnb.notebook import checking

STATUS = {"pass": 0, "fail": 1}


def _print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=1), flush=True)


def check(
    model: Path,
    file: Path,
    target: str | None,
    against: str | None,
    as_json: bool,
    settings: list[str],
) -> int:
    """Check a model on a file, print the result, and return the exit status.

    `against` is the incumbent's column or model file.
    """
    try:
        result = checking.check(model, file, against, target=target, **parse_settings(settings))
    except Exception as error:
        problem = system_problem(error) if isinstance(error, OSError) else str(error)
        content = {"format_version": checking.FORMAT_VERSION, "verdict": "error", "error": problem}
        if as_json:
            # A failure to print must not hide the original error.
            with suppress(OSError):
                _print_json(content)
        raise
    if as_json:
        _print_json(result.to_dict())
    else:
        print(result)
    for warning in result.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    return STATUS[result.verdict]
