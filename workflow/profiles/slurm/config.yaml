# snakemake --profile profiles/slurm
__use_yte__: true
__definitions__:
  - from cawnb.workflow.executors import installed
executor: ?installed("slurm")
jobs: 100
local-cores: 2
retries: 2  # each retry doubles a job's memory and time
latency-wait: 60

# Unset, these are your default account and the default partition.
# default-resources:
#   slurm_account: my-account
#   slurm_partition: short
