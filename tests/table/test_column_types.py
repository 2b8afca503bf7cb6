import pytest
from reading import ROWS, read, text_of, values_of, with_column

from cawnb.errors import InputError

DIGITS = [str(n * n % 23) for n in range(11)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25]),
        (["1,234.5", "2,000", "7"], [1234.5, 2000, 7]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["1\u00a0234,5", "2 000"], [1234.5, 2000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["12%", "7.5 %", "0"], [0.12, 0.075, 0]),
        (["$1,200", "-$3", "($4)"], [1200, -3, -4]),
        (["3,50 €", "4 €"], [3.5, 4]),
        (["−3", "(4.5)", "6-", "+7", "１２"], [-3, -4.5, -6, 7, 12]),
        (["1e3", "2.5E-01", ".5", "007"], [1000, 0.25, 0.5, 7]),
        (["36 months", "60 months"], [36, 60]),
        (["1.234", "2.345"], [1.234, 2.345]),
    ],
)
def test_number_is_read_however_it_was_typed(tmp_path, cells, expected):
    assert with_column(tmp_path, cells)[:2] == (expected, "numeric")


@pytest.mark.parametrize(
    ("cells", "separator"), [(["1,234", "950"], "\t"), (["1.234", "950"], ";")]
)
def test_ambiguous_number_asks_for_the_decimal_mark(tmp_path, cells, separator):
    with pytest.raises(InputError, match=r"line 2, column 'x': .*`decimal"):
        with_column(tmp_path, cells, separator=separator)
    found = {with_column(tmp_path, cells, separator=separator, decimal=mark)[0][0] for mark in ".,"}
    assert found == {1.234, 1234}


@pytest.mark.parametrize(("other", "expected"), [("0,5", 1234), ("0.5", 1.234)])
def test_another_column_settles_the_decimal_mark(tmp_path, other, expected):
    rows = [[f"{1 + i % 2}.234", f"{i % 5}{other}", row[3]] for i, row in enumerate(ROWS)]
    assert values_of(read(tmp_path, text_of(rows, ["a", "b", "y"], ";")))[0][0] == expected


@pytest.mark.parametrize(
    "mark", ["?", "", "NaN", "nan", "NA", "N/A", "n/a", "null", "NULL", "#N/A", " NA "]
)
def test_mark_is_missing_among_numbers_and_words(tmp_path, mark):
    assert with_column(tmp_path, ["1", mark, "2.5"])[0] == [1, None, 2.5]
    assert with_column(tmp_path, ["red", mark, "blue"])[0] == ["red", None, "blue"]


@pytest.mark.parametrize(
    "cells", [["None", "mild", "severe"], ["EU", "NA", "APAC"], ["FR", "NA", "ZA"]]
)
def test_none_and_na_are_categories_among_their_kind(tmp_path, cells):
    assert with_column(tmp_path, cells)[:2] == (cells, "nominal")


def test_none_among_numbers_and_na_among_answers_are_missing(tmp_path):
    assert with_column(tmp_path, ["1", "None", "2"])[0] == [1, None, 2]
    assert with_column(tmp_path, ["YES", "NA", "NO"])[0] == ["YES", None, "NO"]


def test_missing_marks_can_be_added_and_removed(tmp_path):
    marks = {"missing": ["-999", "Unknown"]}
    assert with_column(tmp_path, ["1", "-999.0", "unknown", "?", "2"], **marks)[0] == [
        1,
        *[None] * 3,
        2,
    ]
    assert with_column(tmp_path, ["K", "Na", "Fe"], not_missing=["NA"])[0] == ["K", "Na", "Fe"]


@pytest.mark.parametrize(
    "word", ["<0.01", "unknown", "ca. 5", "5%", "5 kg", "inf", "-Infinity", "1e999"]
)
def test_word_among_numbers_is_named_with_its_row_and_column(tmp_path, word):
    with pytest.raises(InputError, match="line 13, column 'x'"):
        with_column(tmp_path, [*DIGITS, word])


def test_mixed_decimal_marks_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 4, column 'x': '3,5'"):
        with_column(tmp_path, ["1.5", "2.5", "3,5"])


def test_count_with_a_top_code_is_nominal_and_said(tmp_path):
    _, role, reason = with_column(tmp_path, ["0", "1", "2", "3+"])
    assert (role, "numbers mixed with codes" in reason) == ("nominal", True)


def test_spellings_of_a_category_merge_unless_case_matters(tmp_path):
    values, _, reason = with_column(tmp_path, ["Yes", "Yes", "yes ", "No"])
    assert (values, "merged 1 spelling" in reason) == (["Yes", "Yes", "Yes", "No"], True)
    assert with_column(tmp_path, ["1", "1", "1.0", "'1'", "2"], nominal=["x"])[0] == [*"11112"]
    assert with_column(tmp_path, ["AA", "Aa", "aa"], match_case=True)[0] == ["AA", "Aa", "aa"]


@pytest.mark.parametrize(
    ("name", "cells", "reason", "key"),
    [
        ("x", [str(n) for n in range(24)], "row numbers", "numeric"),
        ("Unnamed: 0", [str(3 * n) for n in range(24)], "row numbers", "numeric"),
        ("patientId", [str(n * n + 1000) for n in range(24)], "ids", "numeric"),
        ("x", [f"P-{n}" for n in range(24)], "unique ids", "nominal"),
        (
            "x",
            [f"called back on day {n} about the loan" for n in range(15)],
            "free text",
            "nominal",
        ),
        ("x", ["7"], "constant", "numeric"),
        ("x", ["same"], "constant", "nominal"),
        ("x", [""], "empty", "numeric"),
    ],
)
def test_useless_column_is_dropped_and_said_unless_named(tmp_path, name, cells, reason, key):
    _, role, said = with_column(tmp_path, cells, name)
    assert (role, reason in said) == ("dropped", True)
    assert with_column(tmp_path, cells, name, keep=[name], **{key: [name]})[1] == key


def test_measurement_without_repeats_is_kept(tmp_path):
    assert with_column(tmp_path, [str(n * n) for n in range(24)], "paid amount")[1] == "numeric"


@pytest.mark.parametrize("value", ["x", "1"])
def test_one_value_and_blanks_make_a_flag(tmp_path, value):
    assert with_column(tmp_path, [value, "", "?"])[:2] == ([value, "(blank)", "(blank)"], "nominal")


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-03"],
        ["31/01/2024", "03/02/2024"],
        ["1/31/2024", "2/3/2024"],
        ["31.01.2024", "03.02.2024"],
        ["31 Jan 2024", "3-Feb-24"],
        ["January 31, 2024", "2024年2月3日"],
        ["2024-01-31 00:00:00", "2024-02-03T01:00:00+01:00"],
    ],
)
def test_dates_mean_the_same_in_every_spelling(tmp_path, cells):
    assert (
        with_column(tmp_path, cells)[1:] == with_column(tmp_path, ["2020-01-01", "2020-01-02"])[1:]
    )
    assert with_column(tmp_path, cells)[1] == "dropped"
    assert with_column(tmp_path, cells, numeric=["x"])[0] == [19753, 19756]


def test_date_that_reads_both_ways_is_refused_as_a_number(tmp_path):
    with pytest.raises(InputError, match="the day or the month could come first"):
        with_column(tmp_path, ["01/02/2024", "03/04/2024"], numeric=["x"])
