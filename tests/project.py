"""Small projects on disk, run by Snakemake, and small studies in this process."""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from launching import launch
from paper import ROOT, mixed_table

import cawnb
from cawnb.errors import InputError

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
    small = SMALL | {
        "methods": methods,
        "cv": cv or {"folds": 5, "repeats": 1},
        "name": "t",
        "n_jobs": 1,
    }
    return cawnb.run(table, target, **(small | keys))


def note_codes(study):
    return study.tables["notes"].code.tolist()


def lead_of(study):
    """Return the first block of the printed answer, without its title."""
    return [line.strip() for line in repr(study).partition("\n\n")[0].splitlines()[1:]]


def write_config(folder, datasets=None, file="project.yaml", **settings):
    if datasets is None:
        datasets = {"loans": {"path": "loans.csv", "target": "defaulted"}}
        if not (folder / "loans.csv").exists():
            loans().to_csv(folder / "loans.csv", index=False)
    content = SMALL | {"figures": "summary"} | settings | {"datasets": datasets}
    (folder / file).write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    return folder / file


def command(*arguments, config="project.yaml", cores=2, target=None, snakefile=ROOT / "Snakefile"):
    named = ["--configfile", *map(str, np.atleast_1d(config))] if config else []
    start = [sys.executable, "-m", "snakemake", *filter(None, [target]), f"--snakefile={snakefile}"]
    start += [f"--workflow-profile={ROOT / 'profiles/default'}"]
    return [*start, *named, "--cores", str(cores), *map(str, arguments)]


def snakemake(folder, *arguments, succeeds=True, **options):
    """Everything that the run printed."""
    status, printed = launch(command(*arguments, **options), folder)
    assert (status == 0) == succeeds, printed
    assert "Traceback" not in printed, printed
    return printed


def jobs_of(rule, printed):
    """The wildcards of the jobs that a run started, from its log or from a dry run."""
    if log := re.search(r"Complete log\(s\): (.*)", printed):
        printed = Path(log[1]).read_text()
    found = re.findall(rf"rule {rule}:\n(?:    .*\n)*?    wildcards: (.*)", printed)
    return sorted(" ".join(re.findall(r"=([^,]*)", wildcards)) for wildcards in found)


def built(config, target=None, **overrides):
    """Run Snakemake, and return the output folder. Its error message is raised."""
    output = Path(overrides.setdefault("output", str(config.parent / "results")))
    folder = output if config.is_relative_to(ROOT) else output.parent
    folder.mkdir(exist_ok=True)
    (folder / "overrides.yaml").write_text(yaml.safe_dump(overrides), encoding="utf-8")
    words = command(config=[config, folder / "overrides.yaml"], target=target)
    status, printed = launch(words, folder)
    if status:
        raise InputError(printed)
    return output


def tables_of(config, **overrides):
    return built(config, "tables", **overrides) / "unpublished/tables"


def models_of(folder, file, methods, target="defaulted", **keys):
    """Save each model of a small study of a file, and best.json, and return their folder."""
    study = quick_study(file, methods, target, **keys)
    for name, model in {**study.models, "best": study.best_model}.items():
        cawnb.save_model(model, folder / f"models/{name}.json")
    return folder / "models"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def computed(version):
    """The files of a version that any rerun repeats: not the timings, nor their checksum."""
    files = contents(version)
    files[Path("manifest.json")] = re.sub(
        rb'"timings.csv": "\w+"', b"", files[Path("manifest.json")]
    )
    del files[Path("timings.csv")]
    return files


def read_table(path):
    return pd.read_csv(path, dtype={"lambda": str})


def published_model(folder, table, methods, **keys):
    """The best.json of a study of one table."""
    table.to_csv(folder / "t.csv", index=False)
    return models_of(folder, folder / "t.csv", methods, **keys) / "best.json"
