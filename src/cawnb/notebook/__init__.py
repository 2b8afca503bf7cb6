"""`cawnb.run` and the `Study` that it returns: a comparison in memory, without Snakemake."""
