"""Where the Snakefile, the workflow and the paper's data lie."""

from pathlib import Path

from cawnb.steps.catalogue import PACKAGE


def shipped(name: str) -> Path:
    """A wheel carries them in `bundle`; an editable install uses the checkout's own."""
    bundle = PACKAGE / "bundle"
    return (bundle if bundle.exists() else PACKAGE.parents[1]) / name


def snakefile() -> str:
    """The path of the workflow's rules, for Snakemake's `include` and `module`."""
    return str(shipped("workflow/cawnb.smk"))
