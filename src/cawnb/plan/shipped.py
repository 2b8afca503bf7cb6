"""Where the Snakefile, the workflow and the paper's data lie."""

from pathlib import Path

from cawnb.steps.catalogue import PACKAGE


def shipped(name: str) -> Path:
    return PACKAGE.parents[1] / name
