"""How much work goes into one job."""

from cawnb.config.schema import CrossValidation
from cawnb.plan.sources import Source

BYTES_PER_JOB = 20_000_000
ASSUMED_DOWNLOAD_BYTES = 400_000


def batches(cv: CrossValidation, source: Source) -> list[tuple[int, int]]:
    """Ranges of folds, numbered through all the repeats."""
    total = cv.folds * cv.repeats
    size = cv.folds_per_job
    if size == "auto":
        size = max(BYTES_PER_JOB // max(source.size or ASSUMED_DOWNLOAD_BYTES, 1), 1)
    return [(start, min(start + size, total)) for start in range(0, total, size)]
