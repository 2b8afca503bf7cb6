"""Random streams named by where they are used, so that no result depends on job order."""

from cawnb.storage import digest


def derive_seed(*coordinates: str | int) -> int:
    return int(digest(*coordinates), 16) % 2**32
