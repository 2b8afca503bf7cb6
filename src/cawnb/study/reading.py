"""Read a study's table, with what needs more than a reader: a model in use, and weighed words."""

from dataclasses import replace
from pathlib import Path

from cawnb.errors import quoted
from cawnb.learners.words import texts_of, with_words_weighed
from cawnb.table.dataset import Dataset
from cawnb.table.formats.table import RawTable
from cawnb.table.guards import about_text
from cawnb.table.incumbent import Champion
from cawnb.table.options import ReadingOptions
from cawnb.table.reading import read_dataset


def read_for_a_study(
    source: Path | RawTable,
    options: ReadingOptions,
    shown_as: str | None,
    champion: Champion | None,
) -> Dataset:
    """Its texts are weighed on all the rows, for the final models. Each fold weighs them anew."""
    data = read_dataset(source, options, shown_as, champion)
    told = data.description
    if not (texts := texts_of(data.sample, told.recipe)):
        return data
    sample, recipe = with_words_weighed(data.sample, told.recipe)
    warnings = [
        warning
        for j, attribute in enumerate(recipe.attributes)
        if attribute.kind == "text"
        for warning in about_text(sample, j, attribute)
    ]
    idle = [
        f"The words of {quoted(own.column)} did no better than chance, so they have no weight."
        for own in recipe.attributes
        if own.kind == "text" and not any((own.words or {}).values())
    ]
    notes, warnings = [*told.notes, *idle, *warnings], [*told.warnings, *warnings]
    told = replace(told, recipe=recipe, notes=notes, warnings=warnings)
    return replace(data, sample=sample, description=told, texts=texts)
