"""Write scored-loans.csv: loans like those of loans.csv, with the bureau's score that is in use.

The bureau knows a customer's credit history, and nothing of the loan. The lender's own columns
know the loan, and see that history only through the rate.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

LOANS, CUSTOMERS, WITHOUT_A_SCORE = 3000, 2000, 0.03
PURPOSES = {"business": 0.7, "car": -0.5, "home": 0.0, "study": -0.2}


def main() -> None:
    random = np.random.default_rng(0)
    customer = random.integers(CUSTOMERS, size=LOANS)
    history = random.normal(size=CUSTOMERS)[customer]
    income = random.lognormal(10.5, 0.4, CUSTOMERS)[customer]
    amount = random.lognormal(9.1, 0.6, LOANS)
    purpose = pd.Series(random.choice(list(PURPOSES), LOANS))
    has_guarantor = random.random(LOANS) < 0.3
    score = 680 + 60 * (history + random.normal(0, 0.6, LOANS))
    log_odds = -3.6 - 0.9 * history + 0.8 * np.log(amount / income * 4) + purpose.map(PURPOSES)
    log_odds += 1.2 * ~has_guarantor
    days = np.sort(random.integers(730, size=LOANS))
    loans = {
        "customer": [f"C{number}" for number in customer],
        "opened": np.datetime64("2022-01-01") + days,
        "amount": amount.round(-1).astype(int),
        "income": income.round(-2).astype(int),
        "rate": [f"{max(rate, 2):.1f}%" for rate in random.normal(9 - 2 * history, 1.5)],
        "purpose": purpose,
        "guarantor": np.where(has_guarantor, "x", ""),
        "bureau": np.where(
            random.random(LOANS) < WITHOUT_A_SCORE, "", score.astype(int).astype(str)
        ),
        "defaulted": np.where(random.random(LOANS) < expit(log_odds), "yes", "no"),
    }
    pd.DataFrame(loans).to_csv(Path(__file__).with_name("scored-loans.csv"), index=False)


if __name__ == "__main__":
    main()
