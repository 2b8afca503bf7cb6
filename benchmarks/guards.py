"""How often each guard warns on the two suites, where no warning is called for by design."""

from collections.abc import Iterator

from benchmarks.contest import FIELD, KEEL
from cawnb.table.guards import about_columns, about_rows

KINDS = {
    "A serial number": "serial number",
    "One attribute that predicts perfectly": "perfectly",
    "One attribute that does far more than the rest": "far more",
    "Identical rows": "identical twin",
}


def lines() -> Iterator[str]:
    said = {
        task: " ".join([*about_columns(sample, set()), *about_rows(sample, None, False)])
        for suite in (KEEL, FIELD)
        for task, sample in suite.tasks()
    }
    yield f"| Warning | Tasks of {len(said)} | Which |"
    yield "|---|--:|---|"
    for title, words in KINDS.items():
        tasks = [task for task, warnings in said.items() if words in warnings]
        yield f"| {title} | {len(tasks)} | {', '.join(tasks)} |"
