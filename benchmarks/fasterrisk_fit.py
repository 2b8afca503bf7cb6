"""Fit FasterRisk. This runs in an environment of its own, as it needs a NumPy before 2."""

import sys
import time

import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer  # type: ignore[import-not-found]


def main(conditions_file: str, size: str, most_points: str) -> None:
    """Prints the processor time, and then each condition's points."""
    stored, started = np.load(conditions_file), time.process_time()
    holds, sign, bound = stored["holds"].astype(float), 2.0 * stored["label"] - 1, int(most_points)
    optimizer = RiskScoreOptimizer(holds, sign, int(size), lb=-bound, ub=bound)
    optimizer.optimize()
    _, _, points = optimizer.get_models(model_index=0)
    print(time.process_time() - started, *points)


if __name__ == "__main__":
    main(*sys.argv[1:])
