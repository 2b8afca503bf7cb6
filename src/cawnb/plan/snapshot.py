"""A queued job parses the Snakefile again, later and elsewhere. It must plan the same run."""

import os
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

from cawnb.config.schema import Config
from cawnb.errors import InputError
from cawnb.plan.shipped import shipped
from cawnb.plan.sources import Source
from cawnb.plan.stage import package_versions
from cawnb.steps.dependencies import package_hash
from cawnb.storage import digest, file_checksum, read_json, write_json, write_text

# A Snakefile may use the workflow as several modules, each with a config of its own.
_uses = count()


def next_variable() -> str:
    return f"CAWNB_SNAPSHOT_{next(_uses)}"


def _code() -> str:
    rules = [file_checksum(file) for file in sorted(shipped("workflow").rglob("*.smk"))]
    return digest(package_hash(), rules, package_versions())


def save_snapshot(variable: str, config: Config, sources: dict[str, Source]) -> None:
    plain = {name: asdict(source) for name, source in sources.items()}
    content = {"config": config.as_written(), "sources": plain, "code": _code()}
    path = Path(config.output, ".work", "snapshots", digest(content) + ".json")
    if not path.exists():
        write_json(path, content)
    # In hex, since executors put the value on a command line with no regard for quoting.
    os.environ[variable] = bytes(path).hex()


def load_snapshot(variable: str) -> tuple[Config, dict[str, Source]]:
    path = Path(os.fsdecode(bytes.fromhex(os.environ.get(variable, ""))))
    if not path.is_file():
        raise InputError(
            "this job cannot see its run's `output`. Put that on a shared file system."
        )
    content = read_json(path)
    if content["code"] != _code():
        problem = "cawnb's code or libraries changed after this run began. Run the workflow again."
        write_text(path.parents[1] / "failures" / "code.txt", problem)
        raise InputError(problem)
    sources = {
        name: replace(Source(**source), test=source["test"] and Source(**source["test"]))
        for name, source in content["sources"].items()
    }
    return Config.model_validate(content["config"]), sources
