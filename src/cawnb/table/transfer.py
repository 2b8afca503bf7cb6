"""One download over HTTP. urllib3 decides what to retry, and how long to wait."""

import time
from collections.abc import Mapping
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError, MaxRetryError

from cawnb.errors import InputError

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


def _failure(url: str, cause: str, remedy: str = _REMEDY) -> InputError:
    return InputError(f"{url} could not be downloaded: {cause}. {remedy}")


def _save(url: str, response: requests.Response, target: Path) -> None:
    """The bytes as they were sent, which is what the checksum of a .gz file is of."""
    since, before = time.monotonic(), 0
    with target.open("wb") as file:
        while block := response.raw.read1(1 << 20, decode_content=False):
            file.write(block)
            if (seconds := time.monotonic() - since) > TIMEOUT_SECONDS:
                if file.tell() - before < LEAST_BYTES_A_SECOND * seconds:
                    raise _failure(url, "the server is too slow, at under 1 kB a second")
                since, before = time.monotonic(), file.tell()


def retrieve(url: str, target: Path) -> Mapping[str, str]:
    """Returns the response's headers."""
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
        except requests.exceptions.SSLError:
            raise _failure(
                url,
                "the server's certificate could not be verified",
                "If your organisation has its own authority, name its file in REQUESTS_CA_BUNDLE.",
            ) from None
        except (requests.RequestException, MaxRetryError):
            raise _failure(url, "the connection failed or was cut off") from None
