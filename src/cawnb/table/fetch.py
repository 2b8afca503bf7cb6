"""Download a table, check it against its checksum, and keep it in a cache."""

import gzip
import hashlib
import os
import shutil
import socket
import ssl
import sys
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import requests
from platformdirs import user_cache_dir
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError, MaxRetryError

from cawnb.errors import InputError
from cawnb.notes import Note, advice
from cawnb.storage import atomic, digest, file_checksum, is_url
from cawnb.table.collections import fetch_from_collection
from cawnb.table.formats.payload import DAMAGE, refuse_non_table
from cawnb.table.options import Limits

RETRY = Retry(
    total=3,
    other=0,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    raise_on_status=False,
    retry_after_max=300,
)
TIMEOUT_SECONDS = 30
LEAST_BYTES_A_SECOND = 1000
_REMEDY = "Check `url` and the network, or download the file and give its `path`."
# The first matching type is used, so the order matters.
_CAUSES: dict[type[BaseException], str] = {
    requests.exceptions.ProxyError: "the proxy could not be reached, or refused",
    ssl.SSLCertVerificationError: "the server's certificate could not be verified",
    ssl.SSLEOFError: "the connection was cut off",
    ssl.SSLError: "no secure connection could be made; perhaps the address is http, not https",
    socket.gaierror: "no host of that name was found",
    ConnectionRefusedError: "the server refused the connection",
    TimeoutError: "the server did not answer in time",
    requests.TooManyRedirects: "the server redirects in a circle, as some do without a login",
    requests.exceptions.InvalidURL: "it is not a valid address",
    requests.exceptions.InvalidSchema: "it leads to an address that is not http or https",
}
_SPECIFIC_REMEDIES: dict[type[BaseException], str] = {
    requests.exceptions.ProxyError: "Check HTTP_PROXY and HTTPS_PROXY.",
    ssl.SSLCertVerificationError: (
        "If your organisation has its own authority, name its file in REQUESTS_CA_BUNDLE."
    ),
}


def _failure(url: str, cause: str, remedy: str = _REMEDY) -> InputError:
    return InputError(f"{url} could not be downloaded: {cause}. {remedy}")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and its causes, since the libraries wrap the real one several times."""
    while error is not None:
        yield error
        reason = getattr(error, "reason", None)
        error = (
            reason if isinstance(reason, BaseException) else error.__cause__ or error.__context__
        )


def _cause(error: BaseException) -> tuple[str, str]:
    """Return the cause of a failed download in plain words, and its remedy."""
    for kind, cause in _CAUSES.items():
        if any(isinstance(link, kind) for link in _chain(error)):
            return cause, _SPECIFIC_REMEDIES.get(kind, _REMEDY)
    return "the connection failed or was cut off", _REMEDY


def _save(url: str, response: requests.Response, target: Path) -> None:
    """Write the response's body to `target`, and give up if the server is too slow.

    The bytes are not decoded, because the checksum of a .gz file is that of the compressed bytes.
    """
    window_start, bytes_before = time.monotonic(), 0
    with target.open("wb") as file:
        while block := response.raw.read1(1 << 20, decode_content=False):
            file.write(block)
            if (seconds := time.monotonic() - window_start) > TIMEOUT_SECONDS:
                if file.tell() - bytes_before < LEAST_BYTES_A_SECOND * seconds:
                    raise _failure(url, "the server is too slow, at under 1 kB a second")
                window_start, bytes_before = time.monotonic(), file.tell()


def retrieve(url: str, target: Path) -> Mapping[str, str]:
    """Download `url` to `target`, with retries, and return the response's headers."""
    with requests.Session() as session:
        session.headers["Accept-Encoding"] = "identity"
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        retry = RETRY
        try:
            while True:
                with session.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
                    if not response.ok:
                        status = f"{response.status_code} {response.reason}"
                        raise _failure(url, f"the server answered {status}")
                    try:
                        _save(url, response, target)
                        return response.headers
                    except HTTPError as error:
                        # A streamed body fails after the library has handed it over.
                        retry = retry.increment("GET", url, error=error)
                        retry.sleep()
        except (requests.RequestException, MaxRetryError) as error:
            raise _failure(url, *_cause(error)) from None


def fetch(address: str, sha256: str | None, member: str | None, output: str) -> list[Note]:
    """Save the table at a URL or in a collection, by way of the user's cache, and return notes."""
    cache = Path(os.environ.get("CAWNB_CACHE") or user_cache_dir("cawnb"))
    if is_url(address):
        return download(address, sha256, member, output, cache)
    fetch_from_collection(address, output, cache)
    return []


def download(
    url: str, sha256: str | None, member: str | None, output: str, cache: Path
) -> list[Note]:
    """Download a table, and return notes. Only a download that matched its checksum is cached."""
    cached = cache / digest(url, sha256)
    with atomic(output) as partial:
        if sha256 and cached.exists() and sha256 in _checksums(cached, member):
            shutil.copyfile(cached, partial)
            return []
        headers = retrieve(url, partial)
        with partial.open("rb") as file:
            try:
                refuse_non_table(file.read(2048))
            except InputError as error:
                raise InputError(f"{url}: {error}") from None
        checksums = _checksums(partial, member)
        if sha256 is None:
            if "Content-Length" in headers or "chunked" in headers.get("Transfer-Encoding", ""):
                return []
            return [advice("download_without_length", url=url, sha256=checksums[0])]
        if sha256 not in checksums and "gzip" in headers.get("Content-Encoding", ""):
            _decompress(partial)
            checksums = _checksums(partial, member)
        if sha256 not in checksums:
            raise InputError(
                f"The download from {url} has the checksum {' and its member '.join(checksums)}, "
                f"but `sha256` is {sha256}. It is cut off, or not the expected file. Check `url`, "
                "or correct `sha256` if the file has really changed."
            )
        try:
            with atomic(cached) as copy:
                shutil.copyfile(partial, copy)
        except OSError:
            print(f"{cache} cannot be written, so this download is not cached.", file=sys.stderr)
    return []


def _checksums(path: Path, member: str | None) -> list[str]:
    """Return the SHA-256 of the file and then, if it is a zip archive, of its `member`."""
    checksums = [file_checksum(path)]
    if member and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if member in (name, Path(name).name):
                    with archive.open(name) as file:
                        checksums.append(hashlib.file_digest(file, "sha256").hexdigest())  # type: ignore[call-overload]
    return checksums


def _decompress(path: Path) -> None:
    """Decompress a gzip file in place, or leave it as it is if it is damaged.

    A server may compress a file in transit, while the checksum is that of the original.
    """
    with (
        suppress(*DAMAGE),
        atomic(path) as plain,
        gzip.open(path) as body,
        plain.open("wb") as file,
    ):
        while (block := body.read(1 << 20)) and file.tell() < Limits.unpacked_bytes:
            file.write(block)
