"""`cawnb check`: whether a model still works on a later file."""

import json
import sys
from pathlib import Path
from typing import Any

from cawnb.cli.against import Comparison, against
from cawnb.cli.predict import reading_options, streamed
from cawnb.errors import InputError, system_problem
from cawnb.model.file import plain, read_model
from cawnb.report.checkup import advice, checkup_words
from cawnb.study.watching.checkup import Checkup, checkup
from cawnb.study.watching.later_rows import present, score_later
from cawnb.table.columns.retype import options_like
from cawnb.table.formats.opening import open_table

STATUS = {"pass": 0, "fail": 1, "error": 2}
FORMAT_VERSION = 1


def _print_json(verdict: str, content: dict[str, Any]) -> None:
    print(
        json.dumps(
            plain({"format_version": FORMAT_VERSION, "verdict": verdict} | content), indent=1
        )
    )


def _for_a_program(found: Checkup, comparison: Comparison | None) -> dict[str, Any]:
    return vars(found) | {
        "findings": [finding._asdict() for finding in found.findings],
        "columns": [column._asdict() for column in found.columns],
        "advice": advice(found),
        "against": comparison and comparison.figures,
    }


def _check(
    model: Path,
    file: Path,
    target: str | None,
    rival: str | None,
    as_json: bool,
    settings: list[str],
) -> str:
    saved = read_model(model)
    options = options_like(saved.recipe, reading_options(file, settings))
    with open_table(file, streamed(options)) as table:
        target = target or present(table, saved, saved.recipe.target)
        found = checkup(saved, score_later(saved, table, target, options))
    comparison = against(saved, model, file, target, rival, options) if rival else None
    verdict = "fail" if found.findings else "pass"
    if as_json:
        _print_json(verdict, _for_a_program(found, comparison))
    else:
        print(checkup_words(found, saved, str(file), comparison.sentences if comparison else []))
    for warning in found.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    return verdict


def check(
    model: Path,
    file: Path,
    target: str | None,
    rival: str | None,
    as_json: bool,
    settings: list[str],
) -> int:
    """An error has a status of its own, so that no scheduler takes it for drift."""
    try:
        return STATUS[_check(model, file, target, rival, as_json, settings)]
    except BrokenPipeError:
        raise
    except (InputError, OSError) as error:
        problem = system_problem(error) if isinstance(error, OSError) else str(error)
    print(f"Error: {problem}", file=sys.stderr)
    if as_json:
        _print_json("error", {"error": problem})
    return STATUS["error"]
