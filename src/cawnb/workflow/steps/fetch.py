import os
from pathlib import Path

from cawnb.table.fetch import copy_local, download


def fetch_source(
    location: str, is_url: bool, sha256: str | None, member: str | None, output: str
) -> list[str]:
    """Returns notes for the dataset."""
    if is_url:
        from platformdirs import user_cache_dir

        cache = Path(os.environ.get("CAWNB_CACHE") or user_cache_dir("cawnb"))
        return download(location, sha256, member, output, cache)
    assert sha256 is not None
    copy_local(location, sha256, output)
    return []
