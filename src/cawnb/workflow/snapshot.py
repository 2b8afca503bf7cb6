"""A queued job parses the Snakefile again, later and elsewhere. It must plan the same run."""

import json
import os
from dataclasses import asdict
from itertools import count
from pathlib import Path

from cawnb.config.schema import Config
from cawnb.errors import InputError
from cawnb.storage import digest, ensure_text, file_checksum, read_json, write_text
from cawnb.workflow.jobs import Plan
from cawnb.workflow.shipped import shipped
from cawnb.workflow.sources import Source
from cawnb.workflow.stage import package_versions
from cawnb.workflow.steps.dependencies import package_hash

# A Snakefile may use the workflow as several modules, each with a config of its own.
_uses = count()


def next_variable() -> str:
    return f"CAWNB_SNAPSHOT_{next(_uses)}"


def _code() -> str:
    rules = [file_checksum(file) for file in sorted(shipped("workflow").rglob("*.smk"))]
    return digest(package_hash(), rules, package_versions())


def save_snapshot(variable: str, plan: Plan, sources: dict[str, Source]) -> None:
    plain = {name: asdict(source) for name, source in sources.items()}
    config, code = plan.config.as_written(), _code()
    content = {"config": config, "sources": plain, "dataset_of": plan.dataset_of, "code": code}
    path = Path(plan.config.output, ".work", "snapshots", digest(content) + ".json")
    ensure_text(path, json.dumps(content))
    # In hex, since executors put the value on a command line with no regard for quoting.
    os.environ[variable] = bytes(path).hex()


def load_snapshot(variable: str, jobs: list[str | None]) -> tuple[Config, dict[str, Source]]:
    """With only the datasets that these jobs need, so that a large run does not slow each one."""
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
    needed, config = {content["dataset_of"].get(job) for job in jobs}, content["config"]
    if needed and None not in needed:
        config["datasets"] = {name: config["datasets"][name] for name in sorted(needed)}
    sources = {
        name: Source.restore(source)
        for name, source in content["sources"].items()
        if name in config["datasets"]
    }
    return Config.model_validate(config), sources
