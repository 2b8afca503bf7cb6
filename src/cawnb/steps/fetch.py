import os
from pathlib import Path

from cawnb.data.fetch import copy_local, download


def fetch_source(
    location: str, is_url: bool, sha256: str | None, member: str | None, output: str
) -> None:
    if is_url:
        import pooch

        cache = Path(os.environ.get("CAWNB_CACHE") or pooch.os_cache("cawnb"))
        download(location, sha256, member, output, cache)
    else:
        assert sha256 is not None
        copy_local(location, sha256, output)
