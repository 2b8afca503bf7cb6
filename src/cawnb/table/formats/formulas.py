"""Formulas that were never calculated, as a program that writes a workbook leaves them."""

import re
import zipfile
from collections import Counter
from pathlib import PurePosixPath
from typing import IO
from xml.etree import ElementTree

# Text that came out empty is marked t="str".
_WITHOUT_A_VALUE = re.compile(
    rb'<c r="([A-Z]{1,3})([0-9]+)"(?![^>]*t="str")[^>]*>'
    rb"\s*<f\b[^<]*(?:</f>)?\s*(?:<v ?/>|<v></v>)?\s*</c>"
)
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
REMEDY = "Open the workbook in a spreadsheet program and save it, which stores their values."


def column_number(letters: bytes) -> int:
    """From 1."""
    return sum(26**i * (letter - 64) for i, letter in enumerate(reversed(letters)))


def _content(archive: zipfile.ZipFile, sheet: str) -> bytes:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    wanted = [own.get(_RELATION) for own in sheets if own.get("name") == sheet]
    targets = (str(own.get("Target")) for own in relations if own.get("Id") in wanted)
    return b"".join(archive.read(str(PurePosixPath("/xl", t)).lstrip("/")) for t in targets)


def uncalculated(file: IO[bytes], sheet: str, first_row: int) -> Counter[int]:
    """How many such cells each column has, by its place from 0. The library reads them as empty."""
    if not zipfile.is_zipfile(file):
        return Counter()
    with zipfile.ZipFile(file) as archive:
        content = _content(archive, sheet) if "xl/workbook.xml" in archive.namelist() else b""
    cells = _WITHOUT_A_VALUE.findall(content) if b"<f" in content else []
    return Counter(column_number(letters) - 1 for letters, row in cells if int(row) >= first_row)
