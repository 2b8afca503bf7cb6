"""A column becomes numbers only if one reading fits all of it and loses nothing."""

import re
import unicodedata
from decimal import Decimal

import numpy as np
import pytest
from reading import ROWS, read, text_of, values_of, with_column

from cawnb.errors import InputError


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "1,2", "2,3", "3"],
        ["1", "1, 2", "1,2,4", "4"],
        ["031", "0031", "512"],
        ["10²", "10³", "10⁴"],
        ["1½", "2", "3", "2½", "3½"],
        ["1", "2-", "2", "3-"],
        ["1", "2+", "2", "2-", "3"],
        ["Lab", "Nat", "Lib"],
        ["K", "Na", "Fe"],
        ["< 1 year", "1 year", *(f"{n} years" for n in range(2, 10)), "10+ years"],
        ["0", "1", "2", "3-5", "6 or more"],
        ["12A", "12B", "14A", "3"],
        ["1st", "2nd", "3rd"],
        [str(10**20 + n) for n in range(3)],
    ],
    ids=" ".join,
)
def test_codes_stay_as_typed(tmp_path, cells):
    assert with_column(tmp_path, cells)[:2] == (cells, "nominal")


def test_choices_beside_a_column_of_decimal_points_stay_as_typed_unless_told(tmp_path):
    text = text_of(
        [[["1,2", "4", "3,1"][i % 3], *row] for i, row in enumerate(ROWS)], list("xabcy"), ";"
    )
    assert values_of(read(tmp_path, text))[0][0] == "1,2"
    assert values_of(read(tmp_path, text, numeric=["x"]))[0][0] == 1.2


def test_zeros_count_among_dotted_codes_but_not_among_whole_numbers(tmp_path):
    codes = ["611.0", "611.00", "611.1", "611.10", "611"]
    assert with_column(tmp_path, codes, nominal=["x"])[0] == codes
    assert with_column(tmp_path, ["1", "1", "1.0", "2"], nominal=["x"])[0] == [*"1112"]


@pytest.mark.parametrize(
    ("cells", "expected", "said"),
    [
        (["75.8kg", "80 kg", "61kg"], [75.8, 80, 61], "in kg"),
        (["1 day", "2 days", "30 days"], [1, 2, 30], "in days"),
        (["3", ".a", "5", ".z", "._"], [3, None, 5, None, None], "missing"),
        (["1,5", "2", "2,5", "3,5"], [1.5, 2, 2.5, 3.5], "decimal comma"),
        (["120.50-", "3.25", "7-"], [-120.5, 3.25, -7], "numbers"),
        (["02134", "10001"], [2134, 10001], "numbers"),
    ],
)
def test_numbers_that_lose_nothing_are_numbers(tmp_path, cells, expected, said):
    values, role, reason = with_column(tmp_path, cells)
    assert (values, role, said in reason) == (expected, "numeric", True)


def test_one_cell_in_another_unit_is_named(tmp_path):
    with pytest.raises(InputError, match="line 13, column 'x': '170lb'"):
        with_column(tmp_path, [*(f"{60 + n}kg" for n in range(11)), "170lb"])


def test_sodium_is_a_category_beside_a_gap_unless_it_is_listed_as_one(tmp_path):
    assert with_column(tmp_path, ["K", "Na", "NA", "NaT"])[0] == ["K", "Na", None, None]
    assert with_column(tmp_path, ["K", "Na", "Fe"], missing=["Na"])[0] == ["K", None, "Fe"]


def test_month_and_year_are_a_date(tmp_path):
    assert with_column(tmp_path, ["Jan-2018", "February 2018"])[1] == "dropped"
    assert with_column(tmp_path, ["Jan-2018", "February 2018"], numeric=["x"])[0] == [17532, 17563]


FORMS = (
    "{} 0{} 00{} {}.0 {}.10 {}.1 {},1 {},2 {}- -{} +{} ({}) {}² {}2 {}kg {}+ {}% a{} A{} {}e1 {}0"
)
BIG = [str(2**53), str(2**53 + 1), "Na", "NA", "Nat", "nan", "?", "１"]


def meaning(cell):
    """What is left of a cell after the reasons that the docs list for merging two."""
    if cell in ("NA", "nan", "?"):
        return None
    cell = cell.casefold() if "²" in cell else unicodedata.normalize("NFKC", cell).casefold()
    cell = re.sub(r"^\((\d+)\)$|^(\d+)-$", r"-\1\2", cell).replace(",", ".").lstrip("+")
    is_number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?(e1)?", cell)
    return Decimal(cell) if is_number else cell


def test_cells_that_differ_as_typed_merge_only_for_a_listed_reason(tmp_path):
    random, read_columns = np.random.default_rng(0), 0
    for _ in range(400):
        forms = random.choice(FORMS.split(), random.integers(1, 4))
        pool = [form.format(n) for form in forms for n in (1, 2, 3)]
        cells = [*random.choice(pool, 6), *random.choice(BIG, random.integers(3))]
        try:
            values = with_column(tmp_path, list(map(str, cells)))[0]
        except InputError:
            continue
        seen = {}
        for cell, value in zip(cells, values or (), strict=False):
            # Among numbers, these can only be gaps.
            cell = "NA" if cell in ("Na", "Nat") and value is None else cell
            assert seen.setdefault(value, meaning(cell)) == meaning(cell), cells
        read_columns += values is not None
    assert read_columns > 250
