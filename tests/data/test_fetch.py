import hashlib

import pytest

from cawnb.data import fetch
from cawnb.errors import InputError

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
    monkeypatch.setattr(fetch, "RETRIES", 0)
    server.answers["/t"] = [answer]
    with pytest.raises(InputError, match=message):
        fetch.download(f"{server.url}/t", SHA256, None, tmp_path / "out", tmp_path / "cache")
    assert list(tmp_path.iterdir()) == []


def test_file_edited_after_planning_is_refused(tmp_path):
    (tmp_path / "t.csv").write_bytes(TABLE + b"3,4\n")
    with pytest.raises(InputError, match="changed after this run began"):
        fetch.copy_local(tmp_path / "t.csv", SHA256, tmp_path / "out")
