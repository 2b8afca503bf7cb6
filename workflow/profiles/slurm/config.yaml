# snakemake --profile profiles/slurm
__use_yte__: true
__definitions__:
  - from cawnb.workflow.executors import installed
executor: ?installed("slurm")
jobs: 100
local-cores: 2
retries: 2  # each retry doubles a job's memory and time
latency-wait: 60
# Up to 50 small training jobs share a submission, in which they run one after another.
group-components: {small: 50}
resources: {fits_at_once: 1}
set-resource-scopes: {fits_at_once: local}

# Unset, these are your default account and the default partition.
# default-resources:
#   slurm_account: my-account
#   slurm_partition: short
