"""Seeded property tests and fuzzing. Raise CAWNB_FUZZ_ROUNDS for a longer hunt."""

import contextlib
import csv
import gzip
import io
import os
import random

import pytest
from reading import read, values_of
from saved_forms import SAME

from cawnb.errors import InputError
from cawnb.table.formats import delimited

ROUNDS = int(os.environ.get("CAWNB_FUZZ_ROUNDS", 150))
WORDS = [
    "red",
    "dark blue",
    "a,b",
    "c;d",
    "it's",
    'say "hi" now',
    "Zürich",
    "x|y",
    "10-14",
    "=A1",
    "<b>",
]


def random_table(chance):
    rows, columns = chance.randint(30, 60), []
    for _ in range(chance.randint(1, 6)):
        digits, scale = chance.choice([0, 1, 2, 4]), chance.choice([5, 300, 10**6])
        numbers = [round(chance.uniform(-scale, scale), digits) + 0.0 for _ in range(12)]
        pool = chance.choice([numbers, chance.sample(WORDS, 3)])
        columns.append(
            [None if chance.random() < 0.08 else chance.choice(pool) for _ in range(rows)]
        )
    return [[*row, i % 4 == 1] for i, row in enumerate(zip(*columns, strict=True))]


def in_random_dialect(table, chance):
    separator, decimal = chance.choice(",;\t|"), chance.choice(".,")
    gap, end = chance.choice(["", "?", "N/A", "null"]), chance.choice(["\n", "\r\n", "\r"])

    def spelt(value):
        if isinstance(value, float):
            return f"{value:.4f}".replace(".", decimal)
        return {None: gap, True: "yes", False: "no"}.get(value, value)

    rows = [list(map(spelt, row)) for row in table]
    has_header = chance.random() < 0.7
    rows[:0] = [[f"name {j}" for j in range(len(rows[0]))]] * has_header
    rows[:0] = [["Exported table"], []] * (chance.random() < 0.3)
    if chance.random() < 0.2:
        rows = [[*row, ""] for row in rows]
    text = io.StringIO()
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    content = text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(content) if chance.random() < 0.2 else content


def test_random_table_in_a_random_dialect_reads_back(tmp_path, monkeypatch):
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        monkeypatch.setattr(delimited, "SMALL_FILE_LINES", chance.choice([0, 1000]))
        table = random_table(chance)
        assert values_of(read(tmp_path, in_random_dialect(table, chance))) == table, seed


PIECES = [
    *(bytes([b]) for b in b"\"',;\t \n\r{}%@\\\0?-.9\xff\xc3"),
    b"@data\n",
    b"1e999",
    b"\xe2\x88\x92",
]


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 5)):
        at = chance.randrange(min(len(content), chance.choice([30, 250, 10**6])) + 1)
        span = chance.choice([0, 1, 1, 8, 60, 10**6])
        content[at : at + span] = chance.choice([b"", *PIECES, content[at // 2 : at]])
    return bytes(content)


@pytest.mark.parametrize("fast", [False, True])
def test_damaged_file_gives_a_table_or_a_message(tmp_path, monkeypatch, fast):
    monkeypatch.setattr(delimited, "SMALL_FILE_LINES", 0 if fast else 1000)
    originals = [form if isinstance(form, bytes) else form.encode() for form in SAME.values()]
    tables = 0
    for seed in range(4 * ROUNDS):
        chance = random.Random(2 * seed + fast)
        options = chance.choice([{}, {"positive": ["yes"]}, {"target": "paid"}, {"numeric": [0]}])
        with contextlib.suppress(InputError):
            tables += (
                len(read(tmp_path, damaged(chance.choice(originals), chance), **options).row) > 0
            )
    assert tables > ROUNDS / 4
