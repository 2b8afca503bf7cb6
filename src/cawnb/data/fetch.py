"""Bring a dataset's file into the work folder, from disk or from a URL."""

import hashlib
import shutil
import sys
import zipfile
from pathlib import Path

from cawnb.data.formats.payload import refuse_non_table
from cawnb.errors import InputError
from cawnb.storage import atomic, digest, file_checksum

RETRIES = 3
TIMEOUT_SECONDS = 30


def copy_local(path: str, sha256: str, output: str) -> None:
    """Results are filed under the checksum, so the copy must be the file that was planned for."""
    with atomic(output) as partial:
        try:
            shutil.copyfile(path, partial)
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        if file_checksum(partial) != sha256:
            raise InputError(f"{path} changed after this run began. Run the workflow again.")


def download(url: str, sha256: str | None, member: str | None, output: str, cache: Path) -> None:
    """Only a download that matched its checksum is cached, since only that one is known good."""
    cached = cache / digest(url, sha256)
    with atomic(output) as partial:
        if sha256 and cached.exists() and sha256 in _checksums(cached, member):
            shutil.copyfile(cached, partial)
            return
        _retrieve(url, partial)
        with partial.open("rb") as file:
            try:
                refuse_non_table(file.read(2048))
            except InputError as error:
                raise InputError(f"{url}: {error}") from None
        if sha256 is None:
            return
        found = _checksums(partial, member)
        if sha256 not in found:
            raise InputError(
                f"The download from {url} has the checksum {' and its member '.join(found)}, but "
                f"`sha256` is {sha256}. It is cut off, or not the expected file. Check `url`, or "
                "correct `sha256` if the file has really changed."
            )
        try:
            with atomic(cached) as copy:
                shutil.copyfile(partial, copy)
        except OSError:
            print(f"{cache} cannot be written, so this download is not cached.", file=sys.stderr)


def _checksums(path: Path, member: str | None) -> list[str]:
    found = [file_checksum(path)]
    if member and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if member in (name, Path(name).name):
                    with archive.open(name) as file:
                        found.append(hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]
    return found


def _retrieve(url: str, target: Path) -> None:
    import time

    import pooch
    import requests

    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
    for attempt in range(RETRIES + 1):
        try:
            downloader(url, str(target), None)
            return
        except requests.RequestException as error:
            response = error.response
            is_final = response is not None and response.status_code in (400, 401, 403, 404, 410)
            if is_final or attempt == RETRIES:
                cause = "the connection failed or was cut off"
                if response is not None:
                    cause = f"the server answered {response.status_code} {response.reason}"
                raise InputError(
                    f"{url} could not be downloaded: {cause}. "
                    "Check `url` and the network, or download the file and give its `path`."
                ) from None
            time.sleep(2**attempt / 2)
