"""Read a study's table, score any model in use, weigh the words of texts and check for leakage."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cawnb.errors import InputError, listing, quoted
from cawnb.leakage.giveaways import STRONG_AUC, Strength, follow_up_problem, roc_auc_of, strengths
from cawnb.leakage.guards import read_dataset
from cawnb.leakage.interpolation import interpolation_problem
from cawnb.learners.words import texts_of, with_words_weighed
from cawnb.notes import advice, warning
from cawnb.study.model_in_use import load_model_in_use
from cawnb.table.dataset import Dataset
from cawnb.table.formats.table import RawTable
from cawnb.table.holdout import read_test
from cawnb.table.options import ReadingOptions
from cawnb.table.words import strongest_words

WORDS_NAMED = 5


class LeakError(InputError):
    """A column seems to give the target away."""


def read_for_a_study(
    source: Path | RawTable,
    options: ReadingOptions,
    shown_as: str | None,
    model_in_use: str | None,
    stops_at_giveaways: bool = True,
) -> Dataset:
    """Read a dataset, and stop or warn if a column seems to leak the target.

    Words are weighed on all the rows, for the final models. Each fold weighs them again.
    `model_in_use` is the path of the incumbent, if that is a model file.
    """
    data = read_dataset(source, options, shown_as, load_model_in_use(model_in_use, source))
    description = data.description
    if texts := texts_of(data.sample, description.schema):
        sample, schema = with_words_weighed(data.sample, description.schema)
        data = _with_word_notes(replace(data, sample=sample, texts=texts).with_schema(schema))
    sources = description.schema.sources
    strong = [each for each in _strengths(data) if sources[each.place] not in description.vouched]
    message = None if data.cohort else follow_up_problem(data.sample, description.vouched)
    if giveaways := [strength for strength in strong if strength.giveaway]:
        message = message or _giveaway_message(giveaways, sources)
    if problem := interpolation_problem(data.sample):
        message = message or f"{problem} If they are all real, set `guards: report`."
    if message and options.guards == "report":
        data = data.noting(warning("would_stop", message=message).concerning("guards"))
    elif message:
        if stops_at_giveaways:
            name = shown_as or (source if isinstance(source, Path) else "data")
            raise LeakError(f"{name}: {message}")
        data = data.noting(warning("would_stop", message=message))
    reasons = {
        sources[strength.place]: f"ROC AUC about {strength.roc_auc:.2f}"
        for strength in strong
        if not strength.giveaway
    }
    return data.noting(warning("strong_predictors", reasons=reasons)) if reasons else data


def _strengths(data: Dataset) -> list[Strength]:
    """Return the strong columns and, under a horizon, those that give a later outcome away."""
    by_place = {strength.place: strength for strength in strengths(data.sample)}
    if data.cohort:
        _, is_censored, _ = data.cohort.follow_up
        later = strengths(replace(data.sample, label=~is_censored))
        by_place |= {each.place: each for each in later if each.is_of_positives}
    return list(by_place.values())


def read_test_for_a_study(
    training: Dataset,
    source: Path | RawTable,
    options: ReadingOptions,
    shown_as: str,
    model_in_use: str | None,
) -> Dataset:
    """Read a `test` file in the way that its training file was read."""
    return read_test(source, options, training, shown_as, load_model_in_use(model_in_use, source))


def _giveaway_message(giveaways: list[Strength], sources: list[str]) -> str:
    """Return the message that names the columns that give the target away, and what to do."""
    names = listing(
        dict.fromkeys(quoted(sources[strength.place]) for strength in giveaways), most=20
    )
    findings = listing((str(strength.giveaway) for strength in giveaways), most=20)
    return (
        f"{findings}. That is usually a sign of "
        f"a value recorded after the outcome. If so, put {names} in `drop`. If it is known at "
        "prediction time, put it in `keep`."
    )


def _with_word_notes(data: Dataset) -> Dataset:
    """Return the data with a note on each text column that is uninformative or too predictive.

    The ROC AUC is out-of-sample: each row's evidence comes from the words of other rows.
    """
    sample, description = data.sample, data.description
    for column, attribute in zip(sample.columns, description.schema.attributes, strict=True):
        if attribute.kind != "text":
            continue
        auc = roc_auc_of(np.nan_to_num(column.values), sample.label)
        if not any((attribute.words or {}).values()):
            data = data.noting(advice("uninformative_words", column=attribute.column))
        elif auc >= STRONG_AUC and attribute.column not in description.vouched:
            words = [word for word, _ in strongest_words(attribute, 1, WORDS_NAMED)]
            data = data.noting(
                warning("revealing_words", column=attribute.name, roc_auc=auc, words=words)
            )
    return data
