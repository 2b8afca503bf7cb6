"""Small projects on disk, run by Snakemake itself or, for speed, step by step in this process."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from paper import ROOT, mixed_table

import cawnb
from cawnb.config.loading import load_config
from cawnb.workflow.jobs import Plan
from cawnb.workflow.sources import find_sources
from cawnb.workflow.steps.__main__ import perform

SMALL = {
    "cv": {"folds": 3, "repeats": 2},
    "lambdas": [0.3, 0.6, 1],
    "thresholds": [0.3, 0.5],
    "methods": ["nb", "cawnb-cll"],
}


def loans(seed=0, rows=120):
    X, y = mixed_table(seed, rows)
    return X.assign(defaulted=["yes" if value else "no" for value in y])


def quick_study(table, methods=SMALL["methods"], target="defaulted", cv=None, **keys):
    """`cawnb.run`, at the settings of a small project."""
    small = SMALL | {"methods": methods, "cv": cv or {"folds": 5, "repeats": 1}, "name": "t"}
    return cawnb.run(table, target, **(small | keys))


def write_config(folder, datasets=None, file="project.yaml", **settings):
    if datasets is None:
        datasets = {"loans": {"path": "loans.csv", "target": "defaulted"}}
        if not (folder / "loans.csv").exists():
            loans().to_csv(folder / "loans.csv", index=False)
    content = SMALL | settings | {"datasets": datasets}
    (folder / file).write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    return folder / file


def command(*arguments, config="project.yaml", cores=2, target=None):
    named = ["--configfile", str(config)] if config else []
    start = [sys.executable, "-m", "snakemake", *filter(None, [target])]
    start += ["--snakefile", str(ROOT / "Snakefile")]
    return [*start, *named, "--cores", str(cores), *map(str, arguments)]


def snakemake(folder, *arguments, succeeds=True, **options):
    """Everything that the run printed."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    run = subprocess.run(command(*arguments, **options), cwd=folder, text=True, **streams)
    assert (run.returncode == 0) == succeeds, run.stdout
    assert "Traceback" not in run.stdout, run.stdout
    return run.stdout


def jobs_of(rule, printed):
    """The jobs that a run started, without their hashes, from its log or from a dry run."""
    if log := re.search(r"Complete log\(s\): (.*)", printed):
        printed = Path(log[1]).read_text()
    found = re.findall(rf"rule {rule}:\n(?:    .*\n)*?    wildcards: job=(.*)-\w+", printed)
    return sorted(found)


def run_steps(config, until="write_tables", **overrides):
    """Run the plan's steps up to `until`, and return the plan."""
    settled = load_config([config], {"output": str(config.parent / "results")} | overrides)
    plan = Plan(settled, find_sources(settled))
    for step, stage in plan.stages.items():
        for name in stage.jobs:
            output = stage.output.replace("{job}", name)
            if step == "check_datasets" or not Path(output).exists():
                perform(json.loads(json.dumps(stage.call(name))))
        if step == until:
            break
    return plan


def outputs(plan, step):
    stage = plan.stages[step]
    return [Path(stage.output.replace("{job}", name)) for name in stage.jobs]


def tables_of(config, **overrides):
    return outputs(run_steps(config, **overrides), "write_tables")[0] / "tables"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def read_table(path):
    return pd.read_csv(path, dtype={"lambda": str})


def published_model(folder, table, methods, **keys):
    """The best.json of a project of one table."""
    table.to_csv(folder / "t.csv", index=False)
    datasets = {"t": {"path": "t.csv", "target": "defaulted"} | keys}
    config = write_config(folder, datasets, methods=methods, cv={"folds": 5, "repeats": 1})
    return outputs(run_steps(config, "write_models"), "write_models")[0] / "models/t/best.json"
