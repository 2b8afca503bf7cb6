"""What a run prints at its end."""

from cawnb.report.answer import answer, warnings_of
from cawnb.report.paper_tables import headline_table
from cawnb.study.results import DatasetResult

MOST_LINES_PRINTED = 60
MOST_ANSWERS, MOST_ANSWERS_IN_FULL, MOST_NOTES = 12, 2, 20


def closing_words(results: list[DatasetResult]) -> str:
    """The headline table or its means, the notes and the answer."""
    table = headline_table(results, with_extensions=True)
    if len(table.rows) > MOST_LINES_PRINTED and len(results) > 1:
        del table.rows[: -len(table.rows) // (len(results) + 1)]
    answered = results if len(results) <= MOST_ANSWERS else []
    notes = [
        f"{result.name}: {note}\n"
        for result in results
        for note in result.notes
        if not (answered and note in result.warnings)
    ]
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"{len(notes) - MOST_NOTES} more notes are in tables/notes.csv.\n"]
    lines = []
    for result in answered:
        verdict, *details = answer(result)
        lines += [f"{result.name}: {verdict}", *(f"  Warning: {w}" for w in warnings_of(result))]
        if len(results) <= MOST_ANSWERS_IN_FULL:
            lines += [f"  {sentence}" for sentence in details]
    if len(answered) > MOST_ANSWERS_IN_FULL and not any(result.attained_own for result in results):
        lines.append("These answers compare fixed settings.")
    return "\n".join(
        filter(None, [table.plain(), "".join(notes), "".join(f"{line}\n" for line in lines)])
    )
