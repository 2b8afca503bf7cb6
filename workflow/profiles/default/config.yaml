# Snakemake applies this by itself, through the `profiles` link beside the Snakefile.

# A killed run resumes with the same command. The workflow takes a lock of its own.
rerun-incomplete: true
nolock: true
# One failing job does not hold back the others.
keep-going: true
# The default scheduler starts a solver process for every decision.
scheduler: greedy
# Any scheduler looks at every waiting job's inputs for each decision, which is slow for many datasets.
scheduler-subsample: 40
