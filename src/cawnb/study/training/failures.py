"""The error of a method that raised on a dataset, which a run can stop at or record."""

from collections.abc import Iterator
from contextlib import contextmanager

from cawnb.errors import InputError, quoted


class MethodError(InputError):
    """A method has raised an exception. `problem` says in which fold, and what it raised."""

    def __init__(self, dataset: str, method: str, problem: str):
        super().__init__(dataset, method, problem)
        self.dataset, self.method, self.problem = dataset, method, problem

    def __str__(self) -> str:
        return (
            f"Dataset {self.dataset}: the method {quoted(self.method)} failed {self.problem}. "
            "Correct it or, to mark the gap and keep the other methods' results, set "
            "`on_failure: record`."
        )


@contextmanager
def blamed_on(dataset: str, method: str, where: str) -> Iterator[None]:
    """Turn an exception into a `MethodError`, unless a retry with more memory could succeed."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        text = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".:")
        raise MethodError(dataset, method, f"{where}, with {text}") from error
