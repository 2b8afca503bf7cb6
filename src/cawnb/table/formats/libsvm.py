"""Read LIBSVM's `label index:value` lines with scikit-learn."""

import re

import numpy as np
import pyarrow as pa

from cawnb.errors import InputError
from cawnb.table.formats.header import renamed
from cawnb.table.formats.table import RawTable
from cawnb.table.formats.text import Text
from cawnb.table.options import FileOptions

_NUMBER = r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?"
_LINE = re.compile(rf"{_NUMBER}(?:\s+qid:[0-9]+)?(?:\s+[0-9]+:{_NUMBER})*")


def is_libsvm(text: Text) -> bool:
    with text.open() as file:
        lines = [line.partition("#")[0].strip() for line in file.readlines(20_000)[:20]]
    pairs = [re.findall(r"\s([0-9]+):", line) for line in lines]
    # A column of clock times has the same form, but only one to a row.
    return any(len(p) > 1 for p in pairs) and all(map(_LINE.fullmatch, filter(None, lines)))


def read_libsvm(text: Text, options: FileOptions) -> RawTable:
    """Read a LIBSVM file as a dense table.

    An absent value is 0, and so is every value of a column that only the training file had.
    """
    from sklearn.datasets import load_svmlight_file

    try:
        with text.payload.seekable(options.limits) as file:
            matrix, label = load_svmlight_file(file, zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"it starts as LIBSVM, but goes on otherwise ({error}). Write each line as "
            "`label index:value …`, with rising indices."
        ) from None
    known_indices = [
        int(m[1]) for n in options.known_names if (m := re.fullmatch(r"feature (\d+)", n))
    ]
    first_index = 0 if 0 in known_indices or 0 in matrix.indices else 1
    width = max(matrix.shape[1], max(known_indices, default=0) + 1)
    options.limits.enforce_shape(len(label), width)
    matrix.resize(len(label), width)
    values = np.asfortranarray(matrix.toarray())
    arrays = [pa.array(label), *(pa.array(values[:, j]) for j in range(first_index, width))]
    names = renamed(["label", *(f"feature {j}" for j in range(first_index, width))], options, "it")
    return RawTable(
        names, lambda: iter([arrays]), lambda row: f"row {row + 1}", ["Read as LIBSVM."]
    )
