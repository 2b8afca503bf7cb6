import numpy as np
import pandas as pd
import pytest

from cawnb.table.options import ReadingOptions
from cawnb.table.reading import read_dataset


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    y = random.random(600) < 0.2
    numbers = (random.normal(size=(600, 5)) + 0.4 * y[:, None]).round(2)
    return pd.DataFrame(numbers, columns=list("abcde")).assign(y=y * 1)


@pytest.fixture
def warned(tmp_path):
    def warnings_of(table, **keys):
        table.to_csv(tmp_path / "t.csv", index=False)
        told = read_dataset(tmp_path / "t.csv", ReadingOptions("y", **keys)).description
        assert set(told.warnings) <= set(told.notes)
        return " ".join(told.warnings)

    return warnings_of


def test_ordinary_table_gets_no_warning(table, warned):
    income = np.random.default_rng(1).integers(20_000, 900_000, 600)
    assert warned(table.assign(income=income, w=2), weight="w") == ""


@pytest.mark.parametrize(("name", "is_shuffled"), [("case", False), ("pid", True)])
def test_serial_number_with_gaps_is_warned_of_until_it_is_settled(table, warned, name, is_shuffled):
    table[name] = np.random.default_rng(1).integers(1, 9, 600).cumsum()
    table = table.sample(frac=1, random_state=0) if is_shuffled else table
    assert "serial number" in warned(table)
    assert warned(table, drop=[name]) == warned(table, numeric=[name]) == ""


def test_attribute_that_does_far_more_than_the_rest_is_named(table, warned):
    table["fee"] = np.random.default_rng(1).normal(size=600).round(2) + 3 * table.y
    assert "fee" in warned(table)
    assert "`drop`" in warned(table)


def test_copied_rows_are_counted_unless_a_group_holds_them_together(table, warned):
    table = table.assign(person=[f"p{n}" for n in range(600)])
    table = pd.concat([table, table[:50]])
    assert "100 rows have an identical twin" in warned(table, drop=["person"])
    assert warned(table, group="person") == ""


def test_rows_that_agree_by_chance_are_no_copies(table, warned):
    assert warned((table > 0) * 1) == ""


@pytest.mark.parametrize("weight", [100, 0.01])
def test_weights_far_from_one_are_warned_of(table, warned, weight):
    assert f"mean of {weight}" in warned(table.assign(w=weight), weight="w")
