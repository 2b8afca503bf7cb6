import cawnb


# Reads config.yaml beside this file, or the --configfile in its place.
include: cawnb.snakefile()


rule all:
    default_target: True
    input:
        rules.results.input,
