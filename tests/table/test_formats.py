"""However a table was saved, it reads as the clean file does."""

import io

import openpyxl
import pytest
from reading import CLEAN, HEADER, ROWS, as_frame, notes_of, read, text_of, values_of
from saved_forms import ARFF_HEAD, CELLS, CSV, SAME, workbook, zipped

from cawnb.errors import InputError
from cawnb.table.formats import delimited
from cawnb.table.options import Limits
from cawnb.table.spelling import tidy


@pytest.fixture(params=["careful parser", "fast parser"])
def parser(request, monkeypatch):
    if request.param == "fast parser":
        monkeypatch.setattr(delimited, "SMALL_FILE_LINES", 0)


@pytest.mark.parametrize("form", SAME)
def test_saved_form_gives_the_clean_table(tmp_path, form, parser):
    assert values_of(read(tmp_path, SAME[form])) == CLEAN


def test_what_was_skipped_is_said(tmp_path):
    said = " ".join(
        read(tmp_path, "Loans;;;;\n\n" + text_of(separator=";", end=";\n")).description.reading
    )
    for fact in ("semicolons", "Skipped 2 lines above the table", "Skipped 1 empty column"):
        assert fact in said


def test_gbk_is_detected(tmp_path):
    content = CSV.replace("Zürich", "北京").replace("paid", "违约").encode("gbk")
    assert set(as_frame(read(tmp_path, content, target="违约")).city) == {"Oslo", "北京", "Lima"}


@pytest.mark.parametrize("copies", [1, 1000])
@pytest.mark.parametrize("word", ["€3", "£5", "½", "20°", "Москва", "→★", "ÄÖÜß", "東京"])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, word, copies):
    dataset = read(tmp_path, text_of(ROWS * copies).replace("Zürich", word).replace("Lima", "a"))
    assert tidy(word) in set(as_frame(dataset).city)
    assert "legacy_encoding" not in notes_of(dataset)


def test_guess_that_is_not_unicode_is_said_with_a_word_and_the_key(tmp_path):
    guessed = notes_of(read(tmp_path, CSV.encode("cp1252")))
    assert guessed["legacy_encoding"] == {"encoding": "cp1252", "example": "Zürich"}
    declared = notes_of(read(tmp_path, CSV.encode("cp1252"), encoding="cp1252"))
    assert "legacy_encoding" not in declared


def test_other_encodings_ask_for_the_key(tmp_path):
    content = CSV.replace("Zürich", "Москва").encode("cp1251")
    assert "legacy_encoding" in notes_of(read(tmp_path, content))
    with pytest.raises(InputError, match=r"line 3: this is not utf-8 text.*`encoding`"):
        read(tmp_path, content, encoding="utf-8")
    assert "Москва" in set(as_frame(read(tmp_path, content, encoding="cp1251")).city)


@pytest.mark.parametrize("quote", "\"'")
def test_quoted_cell_keeps_its_separator_and_line_break(tmp_path, parser, quote):
    inner = "Oslo, Norway" + "\nEurope" * (quote == '"')
    frame = as_frame(read(tmp_path, CSV.replace("Oslo", quote + inner + quote)))
    assert (len(frame), frame.city[0]) == (24, inner.replace("\n", " "))


def test_all_text_table_has_its_header_detected_either_way(tmp_path):
    rows = [row[2:] for row in ROWS]
    assert len(read(tmp_path, text_of(rows, HEADER[2:])).row) == 24
    assert len(read(tmp_path, text_of(rows, None)).row) == 24


def test_first_row_with_gaps_is_not_taken_for_a_title(tmp_path):
    assert len(read(tmp_path, ",,Bern,yes\n" + text_of(header=None)).row) == 25


def test_doubtful_header_asks_and_the_key_settles_it(tmp_path):
    content = text_of(
        [[r[0], r[1], r[0], r[0], r[3]] for r in ROWS], ["age", "7", "3", "9", "paid"]
    )
    with pytest.raises(InputError, match="line 1 could be column names or data"):
        read(tmp_path, content)
    for options in ({"header": True}, {"header": 1}, {"target": "paid"}):
        assert len(read(tmp_path, content, **options).row) == 24


def test_separator_and_names_can_be_given(tmp_path):
    dataset = read(
        tmp_path, text_of(separator="~"), separator="~", columns=list("abcd"), target="d"
    )
    assert (values_of(dataset), dataset.sample.columns[0].name) == (CLEAN, "a")


def test_member_picks_the_sheet_or_the_file(tmp_path):
    for content in (workbook(old=CELLS[:9], new=CELLS), zipped(old=CSV[:90], new=CSV)):
        with pytest.raises(InputError, match=r"old.*new.*`member`"):
            read(tmp_path, content)
        assert values_of(read(tmp_path, content, member="new")) == CLEAN


def with_line(number, line):
    lines = CSV.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


BROKEN = {
    "duplicate": (CSV.replace("income", "age "), "line 1: columns 0 and 1 are both named"),
    "long row": (with_line(9, "1,2,Oslo,no,5"), "line 9 has 5 cells"),
    "short row": (with_line(9, "1,2,Oslo"), "line 9 has 3 cells"),
    "short first row": ("20,1000.5,Oslo\n" + text_of(header=None), "line 1 has 3 cells"),
    "stray quote": (with_line(20, '1,2,Oslo,"no'), "line 20: a quote"),
    "two stray quotes": (with_line(5, '1,2,"Oslo,no\n1,2,"Lima,no'), "line 5: a quote"),
    "cut-off text": (CSV[:-12], "line 25 has 2 cells.*cut off"),
    "html": ("<!DOCTYPE html>\n<html><body>Sign in</body></html>", "web page"),
    "lfs": ("version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 5\n", "Git LFS"),
    **{f"cut {f}": (SAME[f][:-40], "cut off") for f in ("gzip", "zip", "xlsx", "parquet")},
    "empty": ("", "it is empty"),
    "header only": (text_of([]), "no data rows"),
    "undeclared": (ARFF_HEAD + "1,2,Bern,no\n", "line 10: 'Bern' is not among"),
    "word in xlsx": (
        workbook(s=[*CELLS, [], [1, "n.d.", "Oslo", "no"]]),
        "row 27, column 'income'",
    ),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_broken_file_gets_a_message_with_the_file_and_the_place(tmp_path, fault, parser):
    with pytest.raises(InputError, match=f"table: .*{BROKEN[fault][1]}"):
        read(tmp_path, BROKEN[fault][0])


@pytest.mark.parametrize("form", ["commas", "gzip", "zip", "arff", "xlsx", "parquet"])
@pytest.mark.parametrize("limit", [{"rows": 23}, {"columns": 3}, {"cells": 90}, {"categories": 2}])
def test_input_past_a_limit_is_refused(tmp_path, form, limit):
    with pytest.raises(InputError, match=f"raise `limits.{next(iter(limit))}`"):
        read(tmp_path, SAME[form], limits=Limits(**limit))


@pytest.mark.parametrize("form", ["gzip", "zip", "xlsx", "parquet"])
def test_archive_that_unpacks_too_far_is_refused(tmp_path, form):
    with pytest.raises(InputError, match=r"limits\.unpacked_bytes"):
        read(tmp_path, SAME[form], limits=Limits(unpacked_bytes=200))


def test_stray_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(SAME["xlsx"]))
    book["data"]["ZZ1000000"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        read(tmp_path, (tmp_path / "far.xlsx").read_bytes())
