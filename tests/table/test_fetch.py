import gzip
import hashlib
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from project import (
    loans,
    read_table,
    tables_of,
    write_config,
)

from cawnb.errors import InputError
from cawnb.table import fetch

TABLE = b"a,b\n1,2\n"
SHA256 = hashlib.sha256(TABLE).hexdigest()


def test_download_is_retried_and_then_cached(tmp_path, server):
    server.answers["/t"] = [503, "cut", TABLE]
    for name in ("first", "second"):
        fetch.download(f"{server.url}/t", SHA256, None, tmp_path / name, tmp_path / "cache")
        assert (tmp_path / name).read_bytes() == TABLE
    assert len(server.asked) == 3


def test_damaged_cache_is_downloaded_again(tmp_path, server):
    server.answers["/t"] = [TABLE]
    fetch.download(f"{server.url}/t", SHA256, None, tmp_path / "out", tmp_path / "cache")
    next((tmp_path / "cache").iterdir()).write_bytes(b"a")
    fetch.download(f"{server.url}/t", SHA256, None, tmp_path / "out", tmp_path / "cache")
    assert (tmp_path / "out").read_bytes() == TABLE


@pytest.mark.parametrize(
    ("answer", "message"), [(404, "404"), ("cut", "cut off"), (b"x", "checksum")]
)
def test_failed_download_leaves_nothing(tmp_path, server, monkeypatch, answer, message):
    monkeypatch.setattr(fetch, "RETRY", fetch.RETRY.new(total=0))
    server.answers["/t"] = [answer]
    with pytest.raises(InputError, match=message):
        fetch.download(f"{server.url}/t", SHA256, None, tmp_path / "out", tmp_path / "cache")
    assert list(tmp_path.iterdir()) == []


def reply(body, status=200, **headers):
    def answer(request):
        request.send_response(status)
        for name, value in headers.items():
            request.send_header(name.replace("_", "-"), str(value))
        request.end_headers()
        request.wfile.write(body)

    return answer


def test_retry_waits_as_long_as_the_server_asks(tmp_path, server):
    times = []

    def busy_for_a_second(request):
        times.append(time.monotonic())
        is_ready = times[-1] - times[0] >= 1
        (reply(TABLE) if is_ready else reply(b"", 429, Retry_After=1, Content_Length=0))(request)

    server.answers["/t"] = [busy_for_a_second]
    fetch.download(f"{server.url}/t", SHA256, None, tmp_path / "out", tmp_path / "cache")
    assert len(times) == 2


@pytest.mark.parametrize("is_of_the_archive", [True, False])
def test_body_sent_as_gzip_matches_either_published_checksum(tmp_path, server, is_of_the_archive):
    packed = gzip.compress(TABLE)
    server.answers["/t"] = [reply(packed, Content_Encoding="gzip", Content_Length=len(packed))]
    published = packed if is_of_the_archive else TABLE
    sha256 = hashlib.sha256(published).hexdigest()
    fetch.download(f"{server.url}/t", sha256, None, tmp_path / "out", tmp_path / "cache")
    assert (tmp_path / "out").read_bytes() == published


def test_server_that_only_drips_is_given_up(tmp_path, server, monkeypatch):
    def drip(request):
        reply(b"", Content_Length=10**6)(request)
        with suppress(OSError):
            while request.wfile.write(b"1"):
                time.sleep(0.02)

    monkeypatch.setattr(fetch, "TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr(fetch, "RETRY", fetch.RETRY.new(total=9))
    server.answers["/t"] = [drip]
    with pytest.raises(InputError, match="too slow"):
        fetch.download(f"{server.url}/t", None, None, tmp_path / "out", tmp_path / "cache")


def test_body_without_length_or_checksum_is_noted_with_the_checksum_to_pin(tmp_path, server):
    body = loans().to_csv(index=False).encode()
    server.answers |= {"/bare": [reply(body)], "/measured": [body]}
    datasets = {
        name: {"url": f"{server.url}/{name}", "target": -1} for name in ("bare", "measured")
    }
    notes = read_table(tables_of(write_config(tmp_path, datasets, methods=["nb"])) / "notes.csv")
    assert notes.dataset.tolist() == ["bare"]
    assert f"`sha256: {hashlib.sha256(body).hexdigest()}`" in notes.note[0]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_certificate_failure_is_named_with_a_remedy_that_works(tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out certificate"
    subprocess.run(
        [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    (tmp_path / "t").write_bytes(TABLE)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        threading.Thread(target=secure.serve_forever, args=(0.01,), daemon=True).start()
        arguments = (
            f"https://127.0.0.1:{secure.server_port}/t",
            SHA256,
            None,
            tmp_path / "out",
            tmp_path,
        )
        with pytest.raises(InputError, match=r"certificate .* REQUESTS_CA_BUNDLE"):
            fetch.download(*arguments)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "certificate"))
        fetch.download(*arguments)
        secure.shutdown()
    assert (tmp_path / "out").read_bytes() == TABLE


def test_each_failure_is_given_its_own_cause(tmp_path, server, monkeypatch):
    monkeypatch.setattr(fetch, "RETRY", fetch.RETRY.new(total=0))
    monkeypatch.setattr(fetch, "TIMEOUT_SECONDS", 0.3)
    server.answers["/circle"] = [reply(b"", 302, Location="/circle", Content_Length=0)] * 40
    server.answers["/away"] = [reply(b"", 302, Location="ftp://127.0.0.1/t", Content_Length=0)]
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        refusing = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for url, cause in {
            f"{server.url}/circle": "redirects in a circle",
            f"{server.url}/away": "not http or https",
            server.url.replace("http", "https"): "perhaps the address is http",
            refusing: "refused the connection",
            f"http://127.0.0.1:{silent.getsockname()[1]}": "did not answer in time",
            "http://": "not a valid address",
        }.items():
            with pytest.raises(InputError, match=cause):
                fetch.retrieve(url, tmp_path / "out")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", refusing)
        with pytest.raises(InputError, match="the proxy could not be reached"):
            fetch.retrieve(server.url, tmp_path / "out")
