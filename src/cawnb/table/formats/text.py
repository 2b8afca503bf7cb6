"""Scan a text file once, to enforce the size limits and detect the encoding."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np

from cawnb.errors import InputError
from cawnb.notes import Note, advice
from cawnb.table.encodings import LEGACY, encoding_of
from cawnb.table.formats.payload import BLOCK_BYTES, Payload
from cawnb.table.options import FileOptions

# A line may be this many bytes for each column that the limits allow.
BYTES_PER_COLUMN = 1000
_SPARE_LINES = 1000
_REMEDY = "Set `encoding` (such as cp1252, cp1251, gbk or shift_jis), or save the file as UTF-8."


@dataclass(frozen=True)
class Text:
    """A text file with a known encoding and number of lines.

    `has_quotes` ignores the first line, which is often the only one with quotes.
    """

    payload: Payload
    encoding: str
    lines: int
    has_quotes: bool
    notes: list[Note]

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """Open the file as text, and turn a decoding error into an `InputError` with its line."""
        try:
            with io.TextIOWrapper(self.payload.open(), self.encoding, newline="") as file:
                yield file
        except UnicodeError:
            with io.TextIOWrapper(self.payload.open(), self.encoding, "replace") as file:
                line = next((n for n, text in enumerate(file, 1) if "\ufffd" in text), 1)
            name = self.encoding.removesuffix("-sig")
            raise InputError(f"line {line}: this is not {name} text. {_REMEDY}") from None


def scan_text(payload: Payload, options: FileOptions) -> Text:
    """Count the lines, enforce the limits and detect the encoding, in one pass over the bytes."""
    limits = options.limits
    size = line_feeds = carriage_returns = line_length = 0
    head, non_ascii_block, has_quotes = b"", b"", False
    with payload.open() as file:
        while block := file.read(BLOCK_BYTES):
            first_end = -1 if head else block.find(b"\n")
            head = head or block[:4096]
            size += len(block)
            line_feeds += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            carriage_returns += 0 if line_feeds else block.count(b"\r")
            last_end = max(block.rfind(b"\n"), block.rfind(b"\r"))
            line_length = line_length + len(block) if last_end < 0 else len(block) - last_end
            has_quotes = has_quotes or block.find(b'"', first_end + 1) >= 0
            non_ascii_block = non_ascii_block or (b"" if block.isascii() else block)
            limits.enforce("rows", max(line_feeds, carriage_returns) - _SPARE_LINES)
            limits.enforce("columns", line_length // BYTES_PER_COLUMN, "a line")
            if payload.is_packed:
                limits.enforce("unpacked_bytes", size)
    sample, training_encoding = non_ascii_block or head, options.usual_encoding
    # Guess a legacy encoding only if the file is not ASCII and training supplied no encoding.
    legacy = LEGACY if non_ascii_block and not training_encoding else ()
    encoding = options.encoding or encoding_of(sample, legacy) or training_encoding or "utf-8"
    if not encoding.startswith(("utf-16", "utf-32")) and _is_binary(head):
        raise InputError("it is not a text file. Export the table as CSV, xlsx or Parquet.")
    notes = []
    if not (encoding.startswith("utf") or options.encoding or training_encoding):
        word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", sample.decode(encoding, "replace"))
        notes.append(advice("legacy_encoding", encoding=encoding, example=word and word[0]))
    return Text(payload, encoding, max(line_feeds, carriage_returns), has_quotes, notes)


def _is_binary(head: bytes) -> bool:
    """Return whether the first bytes hold too many control characters to be text."""
    return len(re.findall(rb"[\x01-\x08\x0e-\x19]", head)) > len(head) / 50 + 1
