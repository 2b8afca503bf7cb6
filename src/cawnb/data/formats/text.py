"""One quick pass over a text file: enforce the limits, and settle the encoding."""

import codecs
import io
import re
from dataclasses import dataclass
from typing import IO

import numpy as np

from cawnb.data.formats.payload import BLOCK_BYTES, Payload
from cawnb.data.options import ReadingOptions
from cawnb.errors import InputError

# A line may be this many bytes for each column that the limits allow.
BYTES_PER_COLUMN = 1000
_SPARE_LINES = 1000
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_REMEDY = "Set `encoding` (such as cp1252, cp1251, gbk or shift_jis), or save the file as UTF-8."


@dataclass(frozen=True)
class Text:
    """`has_quotes` leaves out the first line, which is often the only one that has any."""

    payload: Payload
    encoding: str
    lines: int
    has_quotes: bool

    def open(self) -> IO[str]:
        return io.TextIOWrapper(self.payload.open(), self.encoding, newline="")


def scan_text(payload: Payload, options: ReadingOptions) -> Text:
    limits = options.limits
    size = feeds = returns = line_length = 0
    head, foreign, has_quotes = b"", b"", False
    with payload.open() as file:
        while block := file.read(BLOCK_BYTES):
            first_end = -1 if head else block.find(b"\n")
            head = head or block[:4096]
            size += len(block)
            feeds += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            returns += 0 if feeds else block.count(b"\r")
            last_end = max(block.rfind(b"\n"), block.rfind(b"\r"))
            line_length = line_length + len(block) if last_end < 0 else len(block) - last_end
            has_quotes = has_quotes or block.find(b'"', first_end + 1) >= 0
            foreign = foreign or (b"" if block.isascii() else block)
            limits.enforce("rows", max(feeds, returns) - _SPARE_LINES)
            limits.enforce("columns", line_length // BYTES_PER_COLUMN, "a line")
            if payload.is_packed:
                limits.enforce("unpacked_bytes", size)
    encoding = _marked(head) or options.encoding
    encoding = encoding or _guess(head, foreign, options.usual_encoding)
    if foreign or not encoding.startswith("utf-8"):
        _verify(payload, encoding)
    return Text(payload, encoding, max(feeds, returns), has_quotes)


def _marked(head: bytes) -> str | None:
    return next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)


def _decoded(sample: bytes, encoding: str) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(sample)
    except UnicodeError:
        return None


def _guess(head: bytes, foreign: bytes, usual: str | None) -> str:
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", head)) > len(head) / 50 + 1:
        raise InputError("it is not a text file. Export the table as CSV, xlsx or Parquet.")
    lenient = foreign[:-4].decode("utf-8", "replace")
    faults = lenient.count("\ufffd")
    if (
        _decoded(foreign, "utf-8") is not None
        or len(re.findall(r"[^\0-\x7f]", lenient)) > 2 * faults
    ):
        return "utf-8"
    if usual and not usual.startswith("utf"):
        return usual
    # Western text has lone accents among ASCII letters; Chinese has pairs of high bytes.
    runs = re.findall(rb"[\x80-\xff]+", foreign)
    high = sum(map(len, runs))
    common_hanzi = re.findall(rb"(?<![A-Za-z\x80-\xff])(?:[\xa1-\xd7][\xa1-\xfe])+", foreign)
    in_pairs = sum(len(run) for run in runs if len(run) > 1)
    if (
        sum(map(len, common_hanzi)) > high / 2
        and in_pairs > 0.9 * high
        and _decoded(foreign, "gb18030")
    ):
        return "gb18030"
    if sum(len(run) for run in runs if len(run) <= 2) >= 0.8 * high:
        return "cp1252"
    return "utf-8"


def _verify(payload: Payload, encoding: str) -> None:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    with payload.open() as file:
        try:
            while block := file.read(BLOCK_BYTES):
                line += decoder.decode(block).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            line += block[: getattr(error, "start", 0)].count(b"\n")
            name = encoding.removesuffix("-sig")
            raise InputError(f"line {line}: this is not {name} text. {_REMEDY}") from None
