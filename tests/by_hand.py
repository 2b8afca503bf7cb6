"""Read a card's conditions as a person would, with none of the library's code."""

import re

import numpy as np
import pandas as pd


def _value(text):
    if re.fullmatch(r"\d{4}-\d\d-\d\d.*", text):
        return pd.Timestamp(text)
    return float(text[:-1] + "e-2") if text.endswith("%") else float(text.split()[0])


def holds(rows, attribute, condition):
    cells = rows[attribute]
    before, _, after = condition.partition(f"{attribute} ")
    if after == "is missing":
        return cells.isna().to_numpy()
    if after.startswith("is "):
        return cells.fillna("blank").astype(str).isin(after[3:].split(" or ")).to_numpy()
    if not pd.api.types.is_numeric_dtype(cells) and cells.dtype.kind != "M":
        cells = cells.map(_value, na_action="ignore")
    if after.startswith("> "):
        return (cells > _value(after[2:])).to_numpy()
    is_above = cells > _value(before.removesuffix(" < ")) if before else True
    return (is_above & (cells <= _value(after.removeprefix("≤ ")))).to_numpy()


def totals(rows, card):
    lines = card.itertuples()
    added = (line.points * holds(rows, line.attribute, line.condition) for line in lines)
    return sum(added, np.zeros(len(rows), int))


def borrowers(seed=0, rows=1500):
    random = np.random.default_rng(seed)
    age, rate = random.uniform(18, 90, rows).round(1), random.uniform(2, 19, rows).round(2)
    purpose = random.choice(["boat", "car", "home", "study", "trade", "other"], rows)
    income, days = random.lognormal(10, 0.5, rows), random.integers(0, 900, rows)
    is_unknown = random.random(rows) < 0.1
    log_odds = -4 + (age > 40) + 1.2 * (age > 70) + 0.15 * rate + 1.5 * is_unknown + (days > 600)
    log_odds += 1.3 * np.isin(purpose, ["boat", "car"]) - 1.2 * (purpose == "home")
    return pd.DataFrame(
        {
            "age": age,
            "rate": [f"{own}%" for own in rate],
            "purpose": purpose,
            "income": np.where(is_unknown, np.nan, income),
            "opened": pd.Timestamp(2020, 1, 1) + pd.to_timedelta(days, "D"),
            "defaulted": 1 * (random.random(rows) < 1 / (1 + np.exp(1 - log_odds))),
        }
    )
