"""Time and peak memory of a command, and the rows of the table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    printed: str
    processor_seconds: float = 0.0


@dataclass(frozen=True)
class Row:
    measure: str
    result: str

    def markdown(self) -> str:
        return f"| {self.measure} | {self.result} |"


def compared(measure: str, ours: float, yardstick: float, unit: str) -> Row:
    digits = 0 if unit == "MiB" else 1
    figures = f"{ours:,.{digits}f} {unit} against {yardstick:,.{digits}f}"
    return Row(measure, f"{figures}: {ours / yardstick:.2f} times")


def cost_of(command: list[str], succeeds: bool = True, **options: Any) -> Cost:
    """The memory is that of the largest process that the command starts."""
    started = time.perf_counter()
    streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **streams, **options) as process:
        assert process.stdout is not None
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if (status == 0) != succeeds:
        raise RuntimeError(f"{command} printed:\n{printed[-3000:]}")
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - started, mebibytes, printed, usage.ru_utime + usage.ru_stime)


def side_by_side(*runs: Callable[[], Cost]) -> list[Cost]:
    """At once and on one core, so that a swing in the machine's speed slows them all alike."""

    def pinned(run: Callable[[], Cost]) -> Cost:
        if sys.platform == "linux":
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        return run()

    with ThreadPoolExecutor(len(runs)) as pool:
        return list(pool.map(pinned, runs))


def python(code: str, **options: Any) -> Cost:
    """A fresh process keeps this one small, which matters as a child inherits its peak memory."""
    return cost_of([sys.executable, "-c", code], cwd=ROOT, **options)


def timed(setup: str, statement: str, repeats: int = 1, **options: Any) -> Cost:
    """The best time of the statement alone, and the peak memory of its whole process."""
    clock = "import time; started = time.perf_counter()"
    code = f"{setup}\n{clock}\n{statement}\nprint(time.perf_counter() - started)"
    costs = [python(code, **options) for _ in range(repeats)]
    seconds = min(float(cost.printed.split()[-1]) for cost in costs)
    return Cost(seconds, costs[0].mebibytes, costs[0].printed)
