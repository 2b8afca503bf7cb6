"""A date column has one format, found once and stored."""

import warnings
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from paper import outside
from reading import as_frame, read, with_column

from cawnb import DataWarning, LogisticClassifier, load_model, save_model
from cawnb.errors import InputError
from cawnb.leakage.guards import read_dataset
from cawnb.table.options import ReadingOptions


def days(*dates):
    return [
        (datetime.fromisoformat(d) - datetime(1970, 1, 1)).total_seconds() / 86400 for d in dates
    ]


def case(name, **keys):
    return read_dataset(outside(f"cases/{name}"), ReadingOptions("event", **keys))


def test_the_reported_dates():
    opened = as_frame(case("weekday-dates.csv", numeric=["opened"])).opened
    assert [opened.min(), opened.max()] == days("2024-01-01", "2024-03-30")
    born = pd.to_datetime(as_frame(case("short-years.csv", numeric=["born"])).born, unit="D")
    assert (born.dt.year.min(), born.dt.year.max()) == (1945, 1994)
    for name, column, separator, form in [
        ("period-as-number.csv", "month", ";", "%m.%Y"),
        ("date-forms.csv", "opened", ",", "%d%b%Y:%H:%M:%S"),
    ]:
        data = case(name, time=column)
        written = pd.read_csv(outside(f"cases/{name}"), sep=separator, dtype=str)[column]
        expected = days(*(datetime.strptime(text, form).isoformat() for text in written))
        assert data.sample.time == pytest.approx(np.array(expected)[data.row], abs=1e-9)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d %H:%M", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y %I:%M %p", "%d.%m.%y"),
        *("%a %d/%m/%Y", "%A, %B %d, %Y", "%d-%b-%y", "%d%b%Y:%H:%M:%S", "%Y年%m月%d日"),
        *("%b %d %Y at %H:%M", "%Y-%m-%dT%H:%M:%S.%f000Z", "%a, %d %b %Y %H:%M:%S GMT", "%Y-%b-%d"),
    ],
)
@pytest.mark.parametrize("first_year", [1935, 1995, 2020])
def test_dates_read_back_from_any_form(tmp_path, form, first_year):
    minutes = np.random.default_rng(first_year).integers(12 * 525_000, size=24)
    dates = pd.Timestamp(first_year, 1, 1) + pd.to_timedelta(minutes, "min")
    dates = dates if "%M" in form else dates.normalize()
    found = with_column(tmp_path, [date.strftime(form) for date in dates], numeric=["x"])[0]
    assert found == pytest.approx(days(*(date.isoformat() for date in dates)), abs=1e-9)


def times(folder, cells):
    rows = "".join(f"{cells[i % len(cells)]};{i % 5};{i % 4 == 0}\n" for i in range(24))
    data = read(folder, "when;x;y\n" + rows, time="when")
    return data.sample.time[np.argsort(data.row)][: len(cells)].tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["11/2022", "01/2023"], ["2022-11-01", "2023-01-01"]),
        (["10.2020", "1.2023"], ["2020-10-01", "2023-01-01"]),
        (["112022", "012023"], ["2022-11-01", "2023-01-01"]),
        (["25122022", "05012023"], ["2022-12-25", "2023-01-05"]),
        (["12252022", "1052023"], ["2022-12-25", "2023-01-05"]),
        (["2020-W53", "2023-W01"], ["2020-12-28", "2023-01-02"]),
        (["Q4 2022", "2023Q1"], ["2022-10-01", "2023-01-01"]),
        (["Dec-99", "Jun-21"], ["1999-12-01", "2021-06-01"]),
        (["Sept 3rd, 2021", "1st May 2022"], ["2021-09-03", "2022-05-01"]),
        (["99/12/31", "00/01/15"], ["1999-12-31", "2000-01-15"]),
    ],
)
def test_periods_and_dates_written_as_numbers_are_times(tmp_path, cells, expected):
    assert times(tmp_path, cells) == days(*expected)


@pytest.mark.parametrize("cells", [["202212", "202301"], ["2022.5", "2023.25"], ["2019", "2020"]])
def test_numbers_that_are_in_order_stay_numbers(tmp_path, cells):
    assert times(tmp_path, cells) == list(map(float, cells))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["24/01/31", "24/02/03", "23/12/15"], "year could come first"),
        (["05012023", "06022023"], "day or the month"),
        (["31/01/2024", "01/31/2024"], "not a date like the others"),
        (["2023.9", "2023.10", "2023.11"], "years and months"),
        ([f"Jan-{day:02}" for day in range(8, 32)], "a day or a year"),
        ([f"25-May-{year:02}" for year in range(0, 100, 5)], "century"),
    ],
)
def test_dates_that_read_two_ways_are_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=f"line \\d+, column 'when'.*{message}"):
        times(tmp_path, cells)


def test_months_are_dates_and_bands_are_not(tmp_path):
    for cells in (["Jun-21", "Jul-21"], ["01/2023", "02/2023"], ["2023-W01", "2023-W02"]):
        assert with_column(tmp_path, cells)[2].startswith("dates")
    for cells in (["1-1000", "2-3000"], ["10-14", "15-19"], ["Mark 12", "Junior 21"]):
        assert with_column(tmp_path, cells)[1] == "nominal"


def fitted(tmp_path, dates, **parameters):
    X = pd.DataFrame({"when": dates})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        model = LogisticClassifier(l2=1, **parameters).fit(X, np.arange(len(X)) % 7 > 4)
    save_model(model, tmp_path / "m.json")
    return load_model(tmp_path / "m.json")


def test_a_new_row_gets_trainings_order_and_century(tmp_path):
    model = fitted(tmp_path, pd.date_range("1945", "1994", periods=60).strftime("%m/%d/%y"))
    for typed, meant in [("02/03/50", "1950-02-03"), ("02/03/05", "2005-02-03")]:
        assert model.predict_one({"when": typed}) == model.predict_one({"when": meant})


@pytest.mark.filterwarnings("error::cawnb.DataWarning")
def test_calendar_warns_of_another_offset_and_of_lost_times_alone(tmp_path):
    local = pd.date_range("2024-01-01", periods=200, freq="5h", tz="Etc/GMT+8")
    model = fitted(tmp_path, [time.isoformat() for time in local], calendar=["when"])
    for when in ("2024-03-01T09:00:00-08:00", "2024-03-01 00:00", local[0], local[1]):
        model.predict_one({"when": when})
    for when in ("2024-03-01T17:00:00Z", local[1].tz_convert("UTC")):
        with pytest.warns(DataWarning, match=r"UTC\+00:00, and training's offsets were -08:00"):
            model.predict_one({"when": when})
    with pytest.warns(DataWarning, match="midnight or absent"):
        model.predict_one({"when": "2024-03-01"})
