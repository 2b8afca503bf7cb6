"""The message of every note, by its code."""

from collections.abc import Callable, Iterable, Mapping
from string import Formatter
from typing import Any

from cawnb.errors import counted, listing, percent, quoted
from cawnb.notes import Note

_IF_INDEPENDENT = "If the rows are independent, set `group: false`."
_IF_KNOWN = "but only if it is written before the outcome is known."
_ONLY_LATER = "Give `test` only later rows."
_UNEVEN_DUPLICATES = "Only the {label} have duplicates, which has probably distorted the prevalence"

_ABOUT_THE_FILE = {
    "download_without_length": (
        "The server gave no length for {url}, so a cut download would go unnoticed. If the rows "
        "are all there, pin it with `sha256: {sha256}`."
    ),
    "legacy_encoding": (
        "The file is not Unicode, and was read as {encoding}. If {example:name} looks wrong, set "
        "`encoding`."
    ),
    "skipped_rows": "Skipped {place}: it looks like a {kind} row.{others:others}",
    "formulas_without_values": (
        "Column {column:name} has {formulas:formula} without a stored value, read as missing. "
        "{remedy}"
    ),
    "binary_column": (
        "Column {column:name} holds bytes, which are read as text. If they encode something else, "
        "convert it or leave it out."
    ),
    "partly_labelled_values": (
        "{column:name} is read as numbers, as only some have labels: {labels}. List any that mean "
        "no answer in `missing`."
    ),
}
_ABOUT_THE_ROWS = {
    "rows_without_target": "Left out {rows:row} with no target.",
    "rows_with_other_labels": "Left out {rows:row} with other labels.",
    "rows_of_zero_weight": "Left out {rows:row} of weight 0.",
    "single_label": (
        "Only {place} has the label {label:name}. If that row is not a case, name both `positive` "
        "and `negative`, which leaves it out."
    ),
    "positive_majority": "The positive class is the larger one; λ still weights the other class.",
    "weights_scaled": "The weights had a mean of {mean:.3g}, and were scaled to 1.",
    "censored_rows": (
        "Of {rows:,} rows, {censored:,} were censored: followed for less than {horizon} without an "
        "event. The others are weighted to stand for them too, which assumes that censoring "
        "depends on risk only through the attributes."
    ),
    "unreachable_rows": (
        "Left out {rows:row} of a kind that is hardly ever followed for {horizon}, such as the "
        "newest, since only their early events are known."
    ),
    "immature_rows": (
        "Left out the latest {rows:row}, which began less than {horizon} before the data ends."
    ),
}
_ABOUT_THE_COLUMNS = {
    "dropped_columns": "Dropped {reasons:reasons}.",
    "could_be_time": (
        "Every row has a date in {columns:names}. To learn how a model does on a later period, "
        "name that column in `time`."
    ),
    "could_be_calendar": (
        "To learn from the hour, weekday and month of {columns:names}, name it in `calendar`, "
        + _IF_KNOWN
    ),
    "could_be_text": "To learn from the words of {columns:names}, name it in `text`, " + _IF_KNOWN,
    "kept_anyway": (
        "Column {column:name} looks like {looks_like}, and is used as {used_as}. Leave it out, "
        "unless it says something about new rows."
    ),
    "numbers_as_text": (
        "Column {column:name} holds numbers as text{cause}, so it counts as {categories:,} "
        "categories. {remedy}, or list it in `nominal`."
    ),
    "ambiguous_text": "Column {column:name} counts as categories, because of {problem}",
    "named_like_an_id": (
        "{columns:names} is an attribute. If it is an id, name it in `group` or `drop`."
    ),
    "serial_dates": "{column:name} may be a spreadsheet's dates. It is used as numbers.",
    "similar_categories": (
        "In {column:name}, {first:name} and {second:name} count as two categories."
    ),
    "uninformative_words": (
        "The words of {column:name} did no better than chance, so they have no weight."
    ),
}
_ABOUT_LEAKAGE = {
    "repeated_entities": (
        "{finding} Each stays in one fold, so the scores are for new ones. " + _IF_INDEPENDENT
    ),
    "identifier": (
        "{column:name} has many values with few rows in each, so it is taken for an identifier. It "
        "is no attribute, and the rows of each value stay in one fold. To learn from it, list it "
        "in `keep`."
    ),
    "entities_across_folds": (
        "{finding} For {known:,} of the {rows:,} rows, the entity {where}, so the scores are "
        "partly for known ones. For new ones only, name the entities' column in `group`."
    ),
    "duplicates_grouped": (
        "{rows:,} rows are duplicates of others, too many for chance, so identical rows stay in "
        "one fold. " + _IF_INDEPENDENT
    ),
    "duplicates_across_folds": (
        "{rows:,} rows have a duplicate in another group, fold or time, too many for chance, so a "
        "model can be tested on rows that it has seen. Remove the duplicates."
    ),
    "duplicates_in_one_class": _UNEVEN_DUPLICATES
    + ". If they are not separate cases, remove them.",
    "oversampled": (
        _UNEVEN_DUPLICATES + ", as oversampling does. So each counts once, which makes "
        "{after:percent} of the cases positive, and not {before:percent}."
    ),
    "weights_are_counts": (
        "The weights look like counts of cases. `weight` keeps each row whole in one fold, which "
        "makes the scores far too low. Name that column in `counts` instead."
    ),
    "would_stop": "A run would stop: {message}",
    "strong_predictors": (
        "The target is largely predicted by {reasons:reasons} alone. Put what is only known "
        "afterwards in `drop`, and what is sound in `keep`."
    ),
    "revealing_words": (
        "Possible leakage: the words of {column:name} alone nearly give the target away (ROC AUC "
        "about {roc_auc:.2f}), most of all {words:names}. If it is written once the outcome is "
        "known, take it out of `text`; otherwise put it in `keep` too."
    ),
    "only_new_groups_tested": (
        "Only new groups are tested, which leaves out {rows:row} of groups that training had met."
    ),
    "test_has_known_groups": (
        "Training has met the {column:name} of {known:,} of the test file's {rows:row}, which can "
        "flatter its figures. Give `test` only new groups, if the model is for those."
    ),
    "test_is_not_later": (
        "Training runs until {end}, and {early:,} of the test file's {rows:row} are dated no "
        "later, which can flatter its figures. " + _ONLY_LATER
    ),
    "test_is_within_horizon": (
        "The test file begins less than {horizon} after training's last row, so training has "
        "outcomes that were not yet known then. " + _ONLY_LATER
    ),
    "test_has_training_rows": (
        "Training has {rows:row} of the test file too, which flatters its figures. Give `test` "
        "only new rows."
    ),
}
_ABOUT_NEW_DATA = {
    "test_has_drifted": (
        "The test file differs from training in {columns:names}, so `cawnb check` would fail it "
        "for drift. Its scores show how the model does after such a change."
    ),
    "absent_column": "It has no column {column:name}, so {consequence}.",
    "group_unreadable": "Its `group` is not used, so rows count as independent: {problem}",
    "time_unreadable": (
        "Its `time` is not used, so it may be dated before training unnoticed: {problem}"
    ),
    "cost_unreadable": "Its cost was not checked: {problem}",
    "short_follow_up": "Too few rows have been followed to show the risk{within}.",
    "unseen_categories": "Skipped categories that training never met: {examples:list}.",
    "empty_columns": "Every cell is missing in {columns:names}.",
    "outside_training_range": (
        "Every value lies outside training's range in {columns:names}. Check the units and the "
        "decimal mark."
    ),
    "only_midnights": (
        "Every time is midnight or absent in {columns:names}, whose hour the model uses. Give the "
        "times of day."
    ),
    "other_utc_offset": (
        "{column:name} has times at UTC{offset}, and training's offsets were {usual}. The model "
        "reads the time as it is written, so give local times, as training did."
    ),
    "percent_signs_differ": (
        "Percent signs were in training or in this file, but not both, in {columns:names}. 12% is "
        "read as 0.12; 12 is not."
    ),
}
_ABOUT_THE_INCUMBENT = {
    "incumbent_has_new_values": (
        "{column:name} has values that training has not, such as {example:name}, so the comparison "
        "leaves out {rows:row}. Write it as training does."
    ),
    "incumbent_scale_differs": (
        "The median of {column:name} is {median:.6g}, against {usual:.6g} in training, so its "
        "threshold may not fit. Check that it has the same scale."
    ),
    "model_has_seen_rows": (
        "The model {model} was trained on some or all of these rows, which flatters it on them. "
        "Compare on rows that it has never seen, as in a `test` file."
    ),
    "model_may_have_seen_rows": (
        "The model {model} does not record which rows trained it. If any of these did, that "
        "flatters it, so compare only on rows that it has never seen."
    ),
}
_ABOUT_THE_RESULTS = {
    "method_failed": "{method:method} has no scores here, as it failed {problem}.",
    "directions_not_kept": "These cannot keep to `increasing` or `decreasing`: {methods:methods}.",
    "lambda_has_no_effect": (
        "λ changes no prediction of {method:method} in {folds} of {all_folds} folds."
    ),
    "subgroup_recall": (
        "Where {column} is {value}, it catches {recall:percent} of positives ({caught:,.0f} of "
        "{positives:,}), and {other_recall:percent} of the {others:,} elsewhere."
    ),
    "subgroup_calibration": (
        "Where {column} is {value}, it predicts {predicted:percent}, but {observed:percent} are "
        "positive ({positives:,} of {rows:,})."
    ),
}
MESSAGES = {
    **_ABOUT_THE_FILE,
    **_ABOUT_THE_ROWS,
    **_ABOUT_THE_COLUMNS,
    **_ABOUT_LEAKAGE,
    **_ABOUT_NEW_DATA,
    **_ABOUT_THE_INCUMBENT,
    **_ABOUT_THE_RESULTS,
}
# These lack a subject, which is the model of some folds, the final model or an estimator.
FIT_MESSAGES = {
    "not_converged": "did not converge",
    "not_calibrated": "could not hold out rows of both classes to calibrate on",
    "flags_no_training_row": "flags none of its training rows",
    "settings_chosen": "chose {settings}",
    "fewer_neighbours": "used fewer neighbours, for lack of rows",
    "subsampled": "was trained on {rows:,} random rows",
    "rows_repeated": "takes no weights, so rows were repeated in proportion",
}
_SOURCES = {
    "test": "In the test file: ",
    "incumbent": "For the incumbent: ",
    "guards": "Not applied, under `guards: report`: ",
}
_FORMATS: dict[str, Callable[[Any], str]] = {
    "name": quoted,
    "names": lambda names: listing(map(quoted, names)),
    "list": listing,
    "reasons": lambda reasons: listing(f"{quoted(name)} ({why})" for name, why in reasons.items()),
    "row": lambda count: counted(count, "row"),
    "formula": lambda count: counted(count, "formula"),
    "others": lambda count: f" Skipped {counted(count, 'more such row')} too." if count else "",
    "percent": lambda proportion: f"{percent(proportion)}%",
}


class _NoteFormatter(Formatter):
    """A formatter for messages, which adds `_FORMATS` and shows methods by their `titles`."""

    def __init__(self, titles: Mapping[str, str]):
        self._titles = titles

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "method":
            return self._titles.get(value, value)
        if format_spec == "methods":
            return listing((self._titles.get(method, method) for method in value), most=30)
        if format_spec in _FORMATS:
            return _FORMATS[format_spec](value)
        return format(value, format_spec)


def note_text(note: Note, titles: Mapping[str, str] | None = None) -> str:
    """Return the note's message. Methods go by their ids, unless they have `titles`."""
    if note.code not in FIT_MESSAGES:
        message = MESSAGES[note.code]
    elif "folds" in note.fields:
        message = (
            "In {folds} of {all_folds} folds, {method:method} " + FIT_MESSAGES[note.code] + "."
        )
    else:
        message = "The final {method:method} " + FIT_MESSAGES[note.code] + "."
    prefix = "".join(_SOURCES[source] for source in note.sources)
    return prefix + _NoteFormatter(titles or {}).format(message, **note.fields)


def fit_text(note: Note) -> str:
    """Return what a note says about a fit, to follow the name of an estimator."""
    return FIT_MESSAGES[note.code].format(**note.fields)


def texts_of(notes: Iterable[Note]) -> list[str]:
    """Return the message of each note."""
    return [note_text(note) for note in notes]
