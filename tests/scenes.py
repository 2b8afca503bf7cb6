"""Simulated tables whose usual score is too good, each for its own reason."""

import numpy as np
import pandas as pd
from scipy.special import expit


def applicants(seed=0, rows=2500):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 4)).round(2), columns=[*"abcd"])
    return table.assign(y=1 * (random.random(rows) < expit(0.7 * table.a + 0.4 * table.b - 2.4)))


def late_fees():
    table, random = applicants(), np.random.default_rng(1)
    has_fees = random.random(len(table)) < np.where(table.y, 0.75, 0.02)
    return table.assign(late_fees=has_fees * random.integers(5, 90, len(table)))


def due_and_paid():
    table, random = applicants(), np.random.default_rng(1)
    due = random.uniform(1000, 9000, len(table)).round()
    return table.assign(
        due=due, paid=(due * np.where(table.y, random.uniform(0.5, 0.9, len(table)), 1)).round()
    )


def campaigns(rows=4000):
    """Each of eight campaigns does well in one quarter only."""
    random = np.random.default_rng(0)
    day, campaign = random.integers(0, 728, rows), random.integers(0, 8, rows)
    price = (day / 100 + random.normal(0, 0.05, rows)).round(2)
    y = random.random(rows) < np.where(campaign == day // 91, 0.6, 0.02)
    sent = (pd.Timestamp(2022, 1, 1) + pd.to_timedelta(day, "D")).strftime("%Y-%m-%d")
    table = pd.DataFrame({"sent": sent, "campaign": np.array([*"abcdefgh"])[campaign]})
    return table.assign(price=price, x=random.normal(size=rows).round(2), y=1 * y)


def merchants(rows=4000):
    random = np.random.default_rng(0)
    merchant, x = random.integers(0, 60, rows), random.normal(size=rows).round(2)
    y = random.random(rows) < expit(random.normal(0, 1.8, 60)[merchant] + 0.6 * x - 3)
    table = pd.DataFrame({"merchant": [f"m{k}" for k in merchant], "x": x})
    return table.assign(region=[f"r{k % 5}" for k in merchant], y=1 * y)


def patients(seed=0, ids=lambda k: f"P{k:04}"):
    """Irregular visits, with lab values that are personal and say nothing of the outcome."""
    random = np.random.default_rng(seed)
    person = np.arange(200).repeat(random.geometric(0.2, 200))
    labs = random.normal(size=(200, 5))[person] + random.normal(0, 0.05, (len(person), 5))
    y = random.random(len(person)) < random.beta(0.4, 1.6, 200)[person]
    table = pd.DataFrame(labs.round(2), columns=[*"abcde"])
    return table.assign(patient_id=list(map(ids, person)), y=1 * y)


def smoted(table):
    """Add three rows for each positive, between it and one of its five nearest."""
    random, real = np.random.default_rng(0), table[table.y == 1].to_numpy(float)
    nearest = np.linalg.norm(real[:, None] - real, axis=2).argsort(axis=1)[:, 1:6]
    start = np.arange(len(real)).repeat(3)
    end = nearest[start, random.integers(0, 5, len(start))]
    made = real[start] + random.random((len(start), 1)) * (real[end] - real[start])
    return pd.concat([table, pd.DataFrame(made, columns=table.columns)], ignore_index=True)


def early_leavers(seed=0, rows=8000):
    """Good borrowers repay early, which censors them. Also return the true risks in 24 months."""
    random = np.random.default_rng(seed)
    score = random.normal(size=rows).round(2)
    hazard = 0.007 * np.exp(-0.9 * score)
    default, leaving = (
        random.exponential(1 / each) for each in (hazard, 0.025 * np.exp(0.7 * score))
    )
    months = np.minimum(np.minimum(default, leaving), 48).round(1)
    table = pd.DataFrame({"score": score, "x": random.normal(size=rows).round(2), "months": months})
    return table.assign(y=1 * (default < np.minimum(leaving, 48))), 1 - np.exp(-24 * hazard)
