"""All that knows of Snakemake or of `.work`: the plan of jobs here, and their work in `steps`."""
