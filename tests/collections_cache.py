"""Made-up replies of OpenML and Zenodo, in the caches of the libraries that would fetch them."""

import gzip
import hashlib
import json
import socket

import numpy as np

_CLOSED = socket.socket()
_CLOSED.bind(("127.0.0.1", 0))


def keel_text(table, relation="made-up"):
    """A table of numbers, with its labels last, as KEEL and ARFF write it."""
    *inputs, output = table.columns
    lines = [f"@relation {relation}", *(f"@attribute {name} real" for name in inputs)]
    lines += [f"@attribute {output} {{no,yes}}", "@data"]
    return "\n".join(lines) + "\n" + table.to_csv(header=False, index=False)


def _use(cache, monkeypatch):
    monkeypatch.setenv("CAWNB_CACHE", str(cache))
    # Whatever is not in the cache fails at a port of ours, on which nothing listens.
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{_CLOSED.getsockname()[1]}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)


def record_openml(cache, monkeypatch, number, table):
    _use(cache, monkeypatch)
    arff, target = keel_text(table).encode(), table.columns[-1]
    description = {"id": str(number), "name": "made-up", "version": "1", "status": "active"}
    description |= {"format": "ARFF", "file_id": str(number), "default_target_attribute": target}
    description |= {"url": f"https://openml.org/data/v1/download/{number}/made-up.arff"}
    description |= {"md5_checksum": hashlib.md5(arff).hexdigest(), "description": "Made up."}
    features = [
        {"index": str(j), "name": name, "data_type": "nominal" if name == target else "numeric"}
        | {"is_target": str(name == target).lower(), "is_ignore": "false"}
        | {"is_row_identifier": "false", "number_of_missing_values": "0"}
        for j, name in enumerate(table.columns)
    ]
    sizes = {"NumberOfInstances": len(table), "NumberOfFeatures": len(table.columns)}
    qualities = [{"name": name, "value": str(value)} for name, value in sizes.items()]
    replies = {
        f"api/v1/json/data/{number}": {"data_set_description": description},
        f"api/v1/json/data/features/{number}": {"data_features": {"feature": features}},
        f"api/v1/json/data/qualities/{number}": {"data_qualities": {"quality": qualities}},
    }
    contents = {path: json.dumps(reply).encode() for path, reply in replies.items()}
    for path, content in (contents | {f"data/v1/download/{number}/made-up.arff": arff}).items():
        file = cache / "openml/openml.org" / f"{path}.gz"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(gzip.compress(content))


def record_imblearn(cache, monkeypatch):
    """Each of the 27 datasets, with as many columns as its number."""
    _use(cache, monkeypatch)
    (cache / "zenodo").mkdir(parents=True)
    for number in range(1, 28):
        data = np.random.default_rng(number).normal(size=(40, number))
        label = np.where(np.arange(40) < 8, 1, -1)
        np.savez(cache / f"zenodo/x{number}data.npz", data=data, label=label)
