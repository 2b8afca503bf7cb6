"""A row's loss as a function of its margin, the log-odds of its own class.

Each returns the loss with its first and second derivatives. p = P(y|x) and q = 1 - p.
"""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


def _odds_against(margin: np.ndarray) -> np.ndarray:
    # The cap keeps exp finite, and the floor keeps products clear of slow subnormal numbers.
    return np.exp(np.minimum(np.maximum(-margin, -150), 150))


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-log_odds, 700)))


def cll(margin: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """-log P(y|x)"""
    odds = _odds_against(margin)
    p = 1 / (1 + odds)
    q = odds * p
    return np.maximum(np.log1p(odds), -margin), -q, p * q


def mse(margin: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(1 - P(y|x))²"""
    odds = _odds_against(margin)
    p = 1 / (1 + odds)
    q = odds * p
    loss = q * q
    slope = -2 * p * loss
    return loss, slope, slope * (q - 2 * p)


LOSSES: dict[str, Loss] = {"cll": cll, "mse": mse}
