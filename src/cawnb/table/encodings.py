"""Which encoding some bytes are in, as charset-normalizer sees it."""

import codecs
from collections.abc import Sequence

from charset_normalizer import from_bytes

UNICODE = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32")
# Offered every encoding, the library misreads ordinary Western text.
LEGACY = ("cp1252", "gb18030")
MOST_CHAOS = 0.2


def encoding_of(sample: bytes, legacy: Sequence[str] = ()) -> tuple[str, bool]:
    """The encoding, and whether a byte order mark proves it. UTF-8 if none fits."""
    # Left to itself, it would obey a `charset=` inside a cell.
    offered = [*UNICODE, *legacy]
    matches = from_bytes(
        sample, cp_isolation=offered, threshold=float("inf"), preemptive_behaviour=False
    )
    # The library ranks by how much a reading looks like prose, which `€3` in UTF-8 does not.
    valid_utf8 = [match for match in matches if match.encoding == "utf_8" and b"\0" not in sample]
    for match in valid_utf8 or [m for m in matches if m.bom or m.chaos < MOST_CHAOS]:
        name = codecs.lookup(match.encoding).name
        return "utf-8-sig" if match.bom and name == "utf-8" else name, match.bom
    return "utf-8", False
