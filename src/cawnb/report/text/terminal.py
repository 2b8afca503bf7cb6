"""What a run prints at its end."""

from collections.abc import Iterable

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.benchmark import PROTOCOLS, Benchmark
from cawnb.analyses.claims import is_papers
from cawnb.analyses.gaps import gaps_of
from cawnb.analyses.incumbent import AgainstIncumbent
from cawnb.analyses.robustness import Robustness
from cawnb.errors import counted
from cawnb.evaluate.paired import WITHHELD
from cawnb.learners.methods import INCUMBENT
from cawnb.notes import Severity
from cawnb.report.tables.paper import results_table
from cawnb.report.text.answer import AnswerText, answer_text
from cawnb.report.text.benchmark import ranking_table
from cawnb.report.text.evidence import verdict
from cawnb.report.text.formatting import capitalised, count_text, interval_text, score_text
from cawnb.report.text.incumbent import IncumbentText
from cawnb.report.text.markup import TextTable
from cawnb.report.text.messages import note_text, texts_of
from cawnb.report.text.robustness import harder_scores

MOST_LINES_PRINTED = 60
MOST_ANSWERS, MOST_ANSWERS_IN_FULL, MOST_NOTES = 12, 2, 20


def terminal_summary(benchmark: Benchmark) -> str:
    """Return what a workflow's run prints: the answers, any ranking, and last any gaps."""
    results = benchmark.results
    if benchmark.has_tests and len(results) > MOST_ANSWERS:
        warned = counted(sum(bool(result.notes_with("warning")) for result in results), "dataset")
        blocks = [f"tables/notes.csv has the notes, with warnings on {warned}.\n"]
    else:
        blocks = [terminal_answer(results)]
    if benchmark.has_tests:
        firsts = (benchmark.under(protocol)[0] for protocol in PROTOCOLS)
        blocks += [ranking_table(benchmark, standings).plain() for standings in firsts]
    gaps = [f"{name}: {v.name} failed {problem}." for name, v, problem in gaps_of(results)]
    blocks.append(_section("These left gaps, as tables/failures.csv lists:", gaps))
    return "\n".join(filter(None, blocks))


def terminal_answer(results: list[DatasetResult]) -> str:
    """Return the text to print: full answers for a few datasets, or else a summary table."""
    compares_fixed_settings = is_papers(results) and not any(result.has_goal for result in results)
    if len(results) <= MOST_ANSWERS_IN_FULL and not compares_fixed_settings:
        blocks = [block for result in results for block in _in_full(result)]
    else:
        table = _papers_table(results) if compares_fixed_settings else _answers_table(results)
        blocks = [table.plain(), _notes(results), _verdicts(results)]
    return "\n".join(filter(None, blocks))


def _shortlist_table(result: DatasetResult, text: AnswerText) -> TextTable:
    """Return the few methods that a reader needs, with how far each lies behind the best."""
    goal, rows = result.goal, []
    for variant, role, behind, proof in text.shortlist:
        evaluation = result.evaluation(variant.name)
        if variant.name == INCUMBENT and text.incumbent and text.incumbent.ours_on_its_rows:
            summary, our_score = text.incumbent.ours_on_its_rows
            tp, fp, fn, _ = map(count_text, summary.counts)
            score = [score_text(goal, our_score.value)] if result.has_test else []
            rows.append([f"{result.answer.best.title}: {role}", *score, tp, fn, fp, "", ""])
        tp, fp, fn, _ = map(count_text, evaluation.headline.counts)
        score = [score_text(goal, evaluation.score.value)] if result.has_test else []
        difference = behind and f"{score_text(goal, behind.value)} ({interval_text(goal, behind)})"
        rows.append([f"{variant.title}: {role}", *score, tp, fn, fp, difference or "", proof])
    header = ["Method", "Caught", "Missed", "False alarms", "Behind by", "Is the gap real?"]
    if result.has_test:
        header.insert(1, capitalised(goal.title) + (" (%)" if goal.direction > 0 else ""))
    caption = "On the test file." if result.has_test else "In cross-validation."
    if len(result.variants) > 1:
        unit = "percentage points of " if goal.direction > 0 else ""
        caption += f" Differences are in {unit}cross-validated {goal.title}, with 95% intervals."
    if hidden := len(result.shown) - len(text.shortlist):
        caption += f" The report has {counted(hidden, 'more method')}."
    return TextTable(caption, header, rows, text_columns=1)


def _lines(sentences: Iterable[str], indent: str = "") -> str:
    return "".join(f"{indent}{sentence}\n" for sentence in sentences)


def _section(title: str, sentences: list[str]) -> str:
    return f"{title}\n" + _lines(sentences, "  ") if sentences else ""


def _in_full(result: DatasetResult) -> list[str]:
    """Return the blocks of one dataset's answer, the most important first."""
    text, best = answer_text(result), result.answer.best.name
    warnings = [f"Warning: {note}" for note in texts_of(result.notes_with("warning"))]
    statistics = [*text.question, *text.achieved, *text.background]
    if not result.answer.has_learned_nothing:
        statistics += text.card_prices.values()
        if text.incumbent:
            statistics.append(f"The next two questions are about {result.answer.best.title}.")
        statistics.append(f"Are its risks calibrated? {text.calibrations[best].verdict}")
        statistics.append(f"Is it better than having no model? {text.benefits[best].verdict}")
    against = text.incumbent
    comparison = [*against.grounds, against.swaps, *against.treatment] if against else []
    return [
        _section(f"Predicting {text.outcome} in {result.name}:", [*text.lead, *warnings]),
        _section("To check:", [*texts_of(result.notes_with("advice")), *text.mismatches]),
        _shortlist_table(result, text).plain(),
        _section("The statistics:", statistics),
        _section("Against what is in use:", comparison),
    ]


def _papers_table(results: list[DatasetResult]) -> TextTable:
    """Return Table 4.2, or only its means if it is long."""
    table = results_table(results, with_extensions=True)
    return (table.means if len(table.rows) > MOST_LINES_PRINTED else table).as_text()


def _answers_table(results: list[DatasetResult]) -> TextTable:
    """Return a table of each dataset's recommended method and its score."""
    rows = []
    for result in results:
        answer, goal = result.answer, result.goal
        method = "none" if result.answer.has_learned_nothing else answer.best.title
        if (against := result.found(AgainstIncumbent)) and against.verdict == WITHHELD:
            method += ", with no verdict on what is in use"
        elif against and against.stays:
            method += ", but keep what is in use"
        elif result.found(Robustness):
            method += ", on a condition"
        score = score_text(goal, answer.score.value), interval_text(goal, answer.score)
        rows.append([result.name, method, goal.title, *score])
    header = ["Dataset", "Recommended", "Goal", "Score", "95% interval"]
    return TextTable("The answers. All but losses are in percent.", header, rows, text_columns=3)


def _notes(results: list[DatasetResult]) -> str:
    """Return the advice, and the warnings too if there are no verdicts for them to follow."""
    severities: list[Severity] = (
        ["warning", "advice"] if len(results) > MOST_ANSWERS else ["advice"]
    )
    notes = [
        f"{result.name}: {note_text(note)}"
        for severity in severities
        for result in results
        for note in result.notes_with(severity)
    ]
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES:] = [f"{len(notes) - MOST_NOTES} more notes are in tables/notes.csv."]
    return _lines(notes)


def _verdicts(results: list[DatasetResult]) -> str:
    """Return each dataset's verdict and warnings, or "" if there are too many datasets."""
    if len(results) > MOST_ANSWERS:
        return ""
    lines = []
    for result in results:
        if against := result.found(AgainstIncumbent):
            lines.append(f"{result.name}: {IncumbentText.of(result, against).brief}")
        lines += [f"{result.name}: {text}" for text in (*harder_scores(result), verdict(result))]
        lines += [f"  Warning: {text}" for text in texts_of(result.notes_with("warning"))]
    if not any(result.has_goal for result in results):
        lines.append("These answers compare fixed settings.")
    return _lines(lines)
