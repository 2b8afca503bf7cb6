"""A row is a case only if it looks like the other cases."""

import io

import openpyxl
import pandas as pd
import pytest
from paper import outside
from reading import CLEAN, HEADER, ROWS, notes_of, read, text_of, values_of
from saved_forms import CELLS

from cawnb import CAWNBClassifier, save_model
from cawnb.cli.main import main
from cawnb.errors import InputError
from cawnb.leakage.guards import read_dataset
from cawnb.table.options import ReadingOptions

SUMS = [f"{sum(float(row[j]) for row in ROWS):.2f}" for j in (0, 1)]
QUESTIONS = [
    ["Your age", "Your income", "Where?", "Did you pay?"],
    [f"{{id:{n}}}" for n in range(4)],
]
EXTRA = {
    "questions": ([*QUESTIONS, *ROWS], 2),
    "units": ([["years", "EUR", "", ""], *ROWS], 2),
    "repeated header": ([*ROWS[:10], HEADER, *ROWS[10:]], 12),
    "total": ([*ROWS, [*SUMS, "Total", "6"]], 26),
    "total among the numbers": ([*ROWS, ["TOTAL:", SUMS[1], "", "no"]], 26),
    "sum and mean": ([*ROWS, [*SUMS, "Sum", "6"], ["35.2", "2100.4", "Mean", "0.25"]], 26),
    "unnamed sums": ([*ROWS, [*SUMS, "", "6"]], 26),
}


@pytest.mark.parametrize(("rows", "line"), EXTRA.values(), ids=EXTRA)
def test_row_that_is_no_case_is_skipped_and_said_also_by_predict(tmp_path, capsys, rows, line):
    dataset = read(tmp_path, text_of(rows), target="paid")
    assert values_of(dataset) == CLEAN
    assert notes_of(dataset)["skipped_rows"]["place"] == f"line {line}"
    frame = pd.DataFrame(CLEAN, columns=HEADER)
    save_model(CAWNBClassifier().fit(frame[HEADER[:3]], frame.paid), tmp_path / "m.json")
    assert main(["predict", str(tmp_path / "m.json"), str(tmp_path / "table")]) == 0
    printed = capsys.readouterr()
    assert (len(printed.out.splitlines()), f"Skipped line {line}" in printed.err) == (25, True)


def test_headers_repeated_in_a_long_file_are_skipped_and_later_lines_keep_their_numbers(tmp_path):
    rows = [*ROWS, HEADER] * 100 + ROWS
    assert len(read(tmp_path, text_of(rows)).sample) == 24 * 101
    with pytest.raises(InputError, match="line 2526, column 'age'"):
        read(tmp_path, text_of([*rows, ["old", *ROWS[0][1:]]]))


def test_last_case_with_a_rare_category_or_a_large_value_is_kept(tmp_path):
    for last in ([*ROWS[0][:2], "Total", "no"], ["99", "9999999", "Paris", "yes"]):
        assert len(read(tmp_path, text_of([*ROWS, last])).sample) == 25


@pytest.mark.parametrize("count", range(2, 10))
def test_total_under_a_few_rows_is_skipped_but_a_case_of_that_name_is_not(tmp_path, count):
    rows = [[str(30 + k), str(100 * k + 50), "Paris", ("no", "yes")[k % 2]] for k in range(count)]
    sums = [str(sum(int(row[j]) for row in rows)) for j in (0, 1)]
    for last, kept in (([*sums, "Total", "no"], 0), ([*rows[0][:2], "Total", "no"], 1)):
        assert len(read(tmp_path, text_of([*rows, last])).sample) == count + kept


def test_label_of_one_row_is_named_with_a_key_that_leaves_it_out(tmp_path):
    text = text_of([*ROWS[:5], ["300", "9", "Region 1", "7"], *ROWS[5:]])
    with pytest.raises(InputError, match=r"Only line 7 has the label '7'.*`negative`"):
        read(tmp_path, text)
    assert notes_of(read(tmp_path, text, positive=["yes"]))["single_label"]["place"] == "line 7"
    assert values_of(read(tmp_path, text, positive=["yes"], negative=["no"])) == CLEAN


@pytest.mark.parametrize("target", ["paid", 2])
def test_header_with_many_blank_names_is_the_header(tmp_path, target):
    rows = [
        [row[0], row[2], row[3], *(str(i * j % 5) for j in range(1, 8))]
        for i, row in enumerate(ROWS)
    ]
    dataset = read(
        tmp_path, text_of(rows, ["age", "city", "paid", "rate", *[""] * 6]), target=target
    )
    assert [column.name for column in dataset.sample.columns][:4] == [
        "age",
        "city",
        "rate",
        "column 4",
    ]
    assert len(dataset.sample) == 24


def test_merged_value_holds_for_every_cell(tmp_path):
    book, content = openpyxl.Workbook(), io.BytesIO()
    rows = sorted(CELLS[1:], key=lambda row: row[3])
    for row in [["Loans"], HEADER, *rows]:
        book.active.append(row)
    for cells in ("A1:D1", "D3:D20", "D21:D26"):
        book.active.merge_cells(cells)
    book.save(content)
    assert values_of(read(tmp_path, content.getvalue())) == sorted(CLEAN, key=lambda row: row[3])


@pytest.mark.parametrize(
    ("name", "column", "categories"),
    [
        ("multi-select.csv", "symptoms", 6),
        ("leading-zero-codes.csv", "diagnosis", 6),
        ("trailing-zero-codes.csv", "code", 5),
        ("superscripts.csv", "colonies", 4),
        ("trailing-minus-grades.csv", "grade", 6),
        ("nat-category.csv", "party", 4),
        ("years-scale.csv", "tenure", 9),
        ("attached-unit.csv", "weight", 0),
        ("merged-cells.xlsx", "ward", 3),
        ("sparse-header.csv", "Home", 2),
        ("three-header-rows.csv", "Q1", 0),
        ("total-row.csv", "ward", 3),
        ("repeated-header.csv", "ward", 3),
        ("stata-file.dta", "ward", 3),
        ("libsvm-sparse.txt", "feature 3", 0),
    ],
)
def test_reported_file_is_read_right(name, column, categories):
    target = {"sparse-header.csv": 1, "repeated-header.csv": 1, "libsvm-sparse.txt": 0}.get(
        name, -1
    )
    options = ReadingOptions(target, nominal=["code"] * (column == "code"))
    sample = read_dataset(outside(f"cases/{name}"), options).sample
    (found,) = (c for c in sample.columns if c.name == column)
    assert (len(sample), sample.label.sum(), len(found.categories or ())) == (60, 12, categories)
    assert not found.is_absent.any()
