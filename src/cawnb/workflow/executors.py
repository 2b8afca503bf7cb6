"""Check that a profile's executor is installed. The profiles call this as Snakemake reads them."""

import sys
from importlib.util import find_spec


def installed(executor: str) -> str:
    """Return the executor's name, or exit with a message if its plugin is not installed.

    Snakemake itself would only print its usage, and call the name an invalid choice.
    """
    if not find_spec(f"snakemake_executor_plugin_{executor.replace('-', '_')}"):
        sys.exit(
            f"Error: this profile needs Snakemake's {executor} plugin, from the extra `cluster`. "
            'Start the command with `./run --with cluster`, or run `pip install ".[cluster]"` in '
            "cawnb's folder."
        )
    return executor
