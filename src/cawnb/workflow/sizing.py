"""How much work goes into one job, and what it asks a queue for.

Sizes are bytes of text. The rates are several times those measured in docs/performance.md.
"""

from dataclasses import dataclass
from math import ceil, prod

from cawnb.config.schema import CrossValidation

BYTES_PER_JOB = 20_000_000
# Below this, reading, splitting and scoring take less time than waiting in a queue.
SMALL_BYTES = 3_000_000
# Under `auto`, a file with few positives gets many more folds than were planned.
AUTO_MARGIN = 5


@dataclass(frozen=True)
class Resources:
    """The resources that a job asks a queue for. Memory and time double with each retry.

    `passes` counts how many times the job works through data of `size` bytes.
    """

    size: int = 0
    passes: int = 1

    @property
    def threads(self) -> int:
        return min(1 + self.size // 50_000_000, 4)

    def memory_mb(self, attempt: int) -> int:
        return (1000 + ceil(12 * self.size / 1e6)) * 2 ** (attempt - 1)

    def minutes(self, attempt: int) -> int:
        return (10 + ceil(self.passes * (0.02 + 0.3 * self.size / 1e6))) * 2 ** (attempt - 1)


def planned(cv: CrossValidation) -> tuple[int, int]:
    """Return the folds and repeats to plan for, taking `auto` as 3 folds and 1 repeat.

    Only the data settles `auto`, and the batches are then scaled to the real number.
    """
    folds = 3 if cv.folds == "auto" else cv.folds
    repeats = 1 if cv.repeats == "auto" else cv.repeats
    return folds, repeats


def batches(cv: CrossValidation, size: int) -> list[tuple[int, int]]:
    """Return each job's (start, stop) range of folds, numbered through all the repeats."""
    total = prod(planned(cv))
    folds_per_job = cv.folds_per_job
    if folds_per_job == "auto":
        most_folds_per_job = max(BYTES_PER_JOB // max(size, 1), 1)
        jobs = ceil(total / most_folds_per_job)
        folds_per_job = ceil(total / jobs)
    return [(start, min(start + folds_per_job, total)) for start in range(0, total, folds_per_job)]
