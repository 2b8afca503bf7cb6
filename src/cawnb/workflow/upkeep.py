"""Before a run: clear away whatever in its `output` cannot be trusted."""

from collections.abc import Iterator
from pathlib import Path

from cawnb.storage import PARTIAL, file_checksum, read_json, remove
from cawnb.workflow.jobs import Plan
from cawnb.workflow.steps.publish import is_whole
from cawnb.workflow.steps.seals import Checksums, is_damaged

_PLACES = ("", "unpublished/", ".work/", ".work/*/", ".work/seals/*/")


def _is_published(plan: Plan, checksums: Checksums) -> bool:
    """Whether `latest` is this run's version, as it was written."""
    latest = Path(plan.config.output, "latest")
    if not (Path(plan.receipt).exists() and latest.exists()):
        return False
    if is_damaged(plan.receipt, checksums, afresh=False):
        return False
    receipt = read_json(plan.receipt)
    return (
        latest.readlink().name == receipt["version"]
        and is_whole(latest.resolve(), checksums)
        and file_checksum(latest / "manifest.json") == receipt["manifest"]
    )


def _damaged(outputs: list[str], checksums: Checksums, is_idle: bool) -> set[str]:
    """File times are trusted only while nothing is going to be built."""
    if is_idle and not any(is_damaged(path, checksums, afresh=False) for path in outputs):
        return set()
    return {path for path in outputs if is_damaged(path, checksums, afresh=True)}


def clear_away(plan: Plan, is_dry: bool) -> Iterator[str]:
    """Remove each damaged file with all that was made from it. Yields what to tell the user."""
    checksums, outputs = Checksums(Path(plan.work)), plan.outputs()
    is_published = _is_published(plan, checksums)
    doomed = _damaged(list(outputs), checksums, is_published)
    for path in sorted(doomed):
        yield f"{path} is damaged or incomplete, so it and what was made from it will be rebuilt."
    if not is_published or doomed:
        Path(plan.receipt).unlink(missing_ok=True)
    if is_dry:
        return
    for path, inputs in outputs.items():
        if path in doomed or not doomed.isdisjoint(inputs):
            doomed.add(path)
    # The latest first, so that a kill in between leaves the cause to be found again.
    for path in filter(doomed.__contains__, reversed(outputs)):
        remove(Path(path))
    for place in _PLACES:
        for leftover in Path(plan.config.output).glob(f"{place}{PARTIAL}*"):
            remove(leftover)
    checksums.save()
