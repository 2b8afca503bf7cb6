import pytest
from paper import outside
from reading import CLEAN, ROWS, as_frame, notes_of, read, text_of, values_of

from cawnb.errors import InputError
from cawnb.leakage.guards import read_dataset
from cawnb.table.formats.opening import open_table
from cawnb.table.holdout import read_test
from cawnb.table.options import ReadingOptions


def labelled(folder, labels, **options):
    rows = [[*row[:3], labels[i % len(labels)]] for i, row in enumerate(ROWS)]
    return read(folder, text_of(rows), **options)


def test_name_matches_in_any_case_and_spacing(tmp_path):
    assert values_of(read(tmp_path, text_of().replace("paid", " PAID "), target="Paid")) == CLEAN


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (["Yes", "yes ", "no", "NO"], "YES"),
        (["1", "1.0", "'0'", "0"], "1.0"),
        (["01", "01", "1", "2"], "01"),
        (["1", "1", "2", "3"], "01"),
        (["NA", "NA", "ok", "ok"], "NA"),
    ],
)
def test_positive_matches_the_label_as_typed(tmp_path, labels, positive):
    assert list(as_frame(labelled(tmp_path, labels, positive=[positive])).label[:4]) == [1, 1, 0, 0]


def test_rows_without_a_target_or_with_other_labels_are_left_out_and_counted(tmp_path):
    dataset = labelled(tmp_path, ["a", "b", "b", "c", "", "?"], positive=["a"], negative=["b"])
    assert list(as_frame(dataset).index[:4]) == [0, 1, 2, 6]
    assert notes_of(dataset)["rows_without_target"] == {"rows": 8}
    assert notes_of(dataset)["rows_with_other_labels"] == {"rows": 4}


def test_larger_positive_class_works_with_a_note(tmp_path):
    dataset = read(tmp_path, text_of(), positive=["no"])
    assert dataset.sample.label.sum() == 18
    assert "positive_majority" in notes_of(dataset)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a"], {}, r"two classes are needed.*'a' \(24\)"),
        (["a", "b"], {"positive": ["c"]}, r"no row has the label 'c'.*'a' \(12\), 'b' \(12\)"),
        (["a", "a", "b", "c"], {}, r"'a' \(12\), 'b' \(6\), 'c' \(6\).*`positive`"),
        (["a", "a.", "b"], {"positive": ["a"]}, "line 3.*looks like the positive label"),
        (["a", "b"], {"target": "piad"}, "Did you mean 'paid'"),
        (["a", "b"], {"drop": ["incom"]}, "`drop`.*Did you mean 'income'"),
        (["a", "b"], {"target": 4}, "Positions run from 0 to 3"),
        (["a", "b"], {"drop": [-1]}, "both `target` and `drop`"),
        (["a", "b"], {"weight": "city"}, "line 2, column 'city'"),
        (["a", "b"], {"drop": [0, 1, 2]}, "no column is left"),
    ],
)
def test_mistake_gets_a_message(tmp_path, labels, options, message):
    with pytest.raises(InputError, match=message):
        labelled(tmp_path, labels, **options)


def test_ordinary_table_gets_no_note(tmp_path):
    assert read(tmp_path, text_of()).description.notes == []


def read_second(folder, content):
    trained = read(folder, text_of())
    (folder / "second").write_text(content, encoding="utf-8")
    return read_test(folder / "second", ReadingOptions(target=-1), trained)


def test_second_file_may_differ_in_dialect_and_column_order(tmp_path):
    rows = [[cell.replace(".", ",").upper() for cell in row[::-1]] + ["x"] for row in ROWS]
    content = text_of(rows, ["Paid", "City", "Income", "Age", "extra"], ";")
    assert values_of(read_second(tmp_path, content)) == CLEAN
    assert values_of(read_second(tmp_path, text_of(header=None))) == CLEAN


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("yes", "yes.", "no label 'yes.'"), ("income", "incomes", "lacks .*'income'")],
)
def test_second_file_that_does_not_match_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_second(tmp_path, text_of().replace(old, new))


# file, rows, columns, missing cells, target, positive, whether it must be given, its count
REAL = [
    ("adult-test.csv", 16281, 15, 2203, -1, ">50K.", False, 3846),
    ("mammography.csv", 11183, 7, 0, -1, "1", False, 260),
    ("oil-spill.csv", 937, 50, 0, -1, "1", False, 41),
    ("german.csv", 1000, 21, 0, -1, "2", False, 300),
    ("horse-colic.csv", 300, 28, 1605, -1, "1", False, 99),
    ("breast-cancer.csv", 286, 10, 9, -1, "recurrence-events", False, 85),
    ("analcatdata_lawsuit.arff", 264, 5, 0, "Laid.off", "1", False, 19),
    ("anneal.orig.arff", 898, 39, 22175, "class", "U", True, 40),
    ("backache.arff", 180, 33, 0, "col_33", "1", False, 25),
    ("bridges.version1.arff", 107, 13, 73, "TYPE", "WOOD", True, 16),
    ("cylinder.bands.arff", 540, 40, 999, "band_type", "band", False, 228),
    ("hepatitis.arff", 155, 20, 167, "Class", "DIE", False, 32),
]


@pytest.mark.parametrize(
    ("file", "rows", "columns", "missing", "target", "positive", "given", "count"), REAL
)
def test_real_file_has_its_known_counts(
    file, rows, columns, missing, target, positive, given, count
):
    path, options = outside(f"real/{file}"), ReadingOptions(target, positive=[positive] * given)
    with open_table(path, options) as table:
        cells = [array.to_pylist() for array in table.columns()]
    assert (len(cells[0]), len(cells)) == (rows, columns)
    assert sum(cell.strip() in ("?", "nan") for column in cells for cell in column) == missing
    dataset = read_dataset(path, options)
    assert (dataset.description.positive, dataset.sample.label.sum()) == ([positive], count)
    assert len(dataset.row) == rows - 2 * file.startswith("bridges")


def test_similar_categories_and_serial_dates_get_a_warning(tmp_path):
    rows = [[str(45000 + int(r[0])), *r[1:]] for r in ROWS]
    notes = notes_of(read(tmp_path, text_of(rows).replace("Oslo", "Oslo.", 1)))
    assert "serial_dates" in notes
    assert notes["similar_categories"] == {"column": "city", "first": "Oslo", "second": "Oslo."}
