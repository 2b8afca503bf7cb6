"""Read CSV, TSV and whitespace-separated tables.

Arrow parses regular files. Python's `csv` takes over wherever Arrow cannot be trusted or fails,
because it can report the line number.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv

from cawnb.errors import InputError, counted, quoted
from cawnb.table.formats.dialect import SEPARATORS, CsvDialect, detect_dialect
from cawnb.table.formats.header import Layout, Record, find_layout
from cawnb.table.formats.table import Batch, RawTable, text_batches
from cawnb.table.formats.text import Text
from cawnb.table.options import FileOptions

HEAD_LINES = 300
HEAD_CHARACTERS = 1 << 19
SMALL_FILE_LINES = 2000


class _IrregularError(Exception):
    """A signal that Arrow met irregular input, so Python's `csv` must take over."""


@dataclass
class _Reader:
    """A reader of the data rows of a delimited file.

    `width` is the number of cells in the first data row. `line_length` is the length of the longest
    line near the top of the file.
    """

    text: Text
    dialect: CsvDialect
    layout: Layout
    width: int
    line_length: int

    def records(self) -> Iterator[Record]:
        with self.text.open() as file:
            first = self.layout.first_line
            yield from self.dialect.records(islice(file, first - 1, None), first)

    def place(self, row: int) -> str:
        """Return the location of a data row for a message, such as "line 12"."""
        return f"line {next(islice(self.records(), row, None)).line}"

    def batches(self, at_once: bool = False) -> Iterator[Batch]:
        """Yield the rows in batches, from Arrow if possible and then from Python's `csv`.

        With `at_once`, Arrow parses the whole file in threads, which is faster but takes more
        memory.
        """
        rows_read = 0
        if self.text.lines > SMALL_FILE_LINES and self.dialect.separator != " ":
            try:
                for batch in self._fast_batches(at_once):
                    rows_read += len(batch[0])
                    yield batch
                return
            except (pa.ArrowInvalid, UnicodeError, _IrregularError):
                pass
        rows = map(self._kept_cells, islice(self.records(), rows_read, None))
        yield from text_batches(rows, len(self.layout.kept))

    def _kept_cells(self, record: Record) -> list[str]:
        """Return the cells in the table's columns. Raise if any are absent or lie outside."""
        cells, kept = record.cells, self.layout.kept
        if len(cells) == len(kept) == kept[-1] + 1:
            return cells
        chosen = [cells[j] for j in kept] if len(cells) > kept[-1] else []
        if not chosen or Record(0, chosen).filled != record.filled:
            raise InputError(
                f"line {record.line} has {counted(len(cells), 'cell')}, but the table has "
                f"{len(kept)} columns. It starts {quoted(self.dialect.separator.join(cells), 40)}. "
                "Correct or remove the line, quote any cell that holds the separator, or set "
                "`separator`. If it is the last line, the file may be cut off."
            )
        return chosen

    def _fast_batches(self, at_once: bool) -> Iterator[Batch]:
        """Yield the batches that Arrow parses. Raise `_IrregularError` if one is suspect."""
        names = [str(j) for j in range(self.width)]
        reading = csv.ReadOptions(
            column_names=names,
            skip_rows=self.layout.first_line - 1,
            encoding=self.text.encoding.replace("utf-8-sig", "utf8"),
            block_size=min(max(1 << 21, 200 * self.line_length), 1 << 26),
            use_threads=at_once,
        )
        is_quoted = self.text.has_quotes or self.dialect.quote != '"' or self.layout.first_line == 1
        parsing = csv.ParseOptions(
            delimiter=self.dialect.separator,
            quote_char=self.dialect.quote,
            newlines_in_values=is_quoted,
        )
        converting = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        skipped_columns = sorted(set(range(self.width)) - set(self.layout.kept))
        if self.layout.kept[-1] >= self.width:
            raise _IrregularError
        with self.text.payload.open() as file:
            arguments = file, reading, parsing, converting
            batches = csv.read_csv(*arguments).to_batches() if at_once else csv.open_csv(*arguments)
            for batch in batches:
                columns = batch.columns
                if is_quoted and any(map(self._is_suspect, columns)):
                    raise _IrregularError
                if any(not _blank(columns[j]).all() for j in skipped_columns):
                    raise _IrregularError
                yield _without_blank_rows([columns[j] for j in self.layout.kept])

    def _is_suspect(self, column: pa.Array) -> bool:
        """Return whether Arrow may have misread the quotes in this column.

        Line breaks may come from a stray quote, and Arrow misses a quote after a space.
        """
        content = column.buffers()[2].to_pybytes()
        return b"\n" in content or b"\r" in content or b" " + self.dialect.quote.encode() in content


def _blank(column: pa.Array) -> np.ndarray:
    """Return a mask of the cells that hold only whitespace or end-of-file padding."""
    return pc.binary_length(pc.ascii_trim(column, " \t\r\n\0\x1a")).to_numpy() == 0


def _without_blank_rows(columns: Batch) -> Batch:
    blank = np.ones(len(columns[0]), bool)
    for column in columns:
        blank &= _blank(column)
        if not blank.any():
            return columns
    return [column.filter(pa.array(~blank)) for column in columns]


def _head(text: Text, options: FileOptions) -> list[str]:
    """Return the first lines of the file, from which the dialect and header are detected."""
    lines, size = [], 0
    wanted = HEAD_LINES + (options.header or 0)
    with text.open() as file:
        for line in file:
            lines.append(line)
            size += len(line)
            if len(line) > options.limits.columns:
                options.limits.enforce("columns", max(map(line.count, "\t;|,")), "a line")
            if len(lines) >= wanted or (size > HEAD_CHARACTERS and len(lines) >= 20):
                break
    return lines


def read_delimited(text: Text, options: FileOptions) -> RawTable:
    """Detect the dialect and header of a delimited file, and return its table."""
    head = _head(text, options)
    # Excel allows a first line such as `sep=;` to declare the separator.
    sep_line = re.fullmatch(r'"?sep=(.)"?[,;\s]*', head[0], re.IGNORECASE) if head else None
    if sep_line:
        head[0] = "\n"
    dialect = detect_dialect(head, options.separator or (sep_line[1] if sep_line else None))
    with text.open() as file:
        skipped_lines = 1 if sep_line else 0
        all_records = dialect.records(islice(file, skipped_lines, None), 1 + skipped_lines)
        records = list(islice(all_records, len(head)))
    options.limits.enforce("columns", max((len(record.cells) for record in records), default=0))
    layout = find_layout(records, options)
    options.limits.enforce("cells", text.lines * len(layout.kept))
    width = len(next(record for record in records if record.line == layout.first_line).cells)
    reader = _Reader(text, dialect, layout, width, max(map(len, head)))
    separator = SEPARATORS.get(dialect.separator, repr(dialect.separator))
    format_step = f"Read as {text.encoding.removesuffix('-sig')} text, separated by {separator}."
    steps = [format_step, *layout.steps]
    return RawTable(
        layout.names,
        reader.batches,
        reader.place,
        steps,
        layout.has_names,
        separator=dialect.separator,
        batches_at_once=lambda: reader.batches(at_once=True),
        written=layout.written,
    )
