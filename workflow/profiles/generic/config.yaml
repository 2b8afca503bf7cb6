# snakemake --profile profiles/generic, for PBS, SGE, LSF or task-spooler.
executor: cluster-generic
jobs: 100
local-cores: 2
retries: 2  # each retry doubles a job's memory and time
latency-wait: 60
cluster-generic-status-cmd: '"${CAWNB_PYTHON:-python}" -P -m cawnb.plan.queue_status'

# Uncomment the pair for your scheduler, and add your queue or account to the submit command.

# PBS Pro
# cluster-generic-submit-cmd: qsub -j oe -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=$(({resources.runtime} * 60))
# cluster-generic-cancel-cmd: qdel

# SGE
# cluster-generic-submit-cmd: qsub -terse -cwd -j y -pe smp {threads} -l h_vmem={resources.mem_mb}M,h_rt=$(({resources.runtime} * 60))
# cluster-generic-cancel-cmd: qdel

# LSF
# cluster-generic-submit-cmd: bsub -o lsf-%J.out -n {threads} -W {resources.runtime} -R "span[hosts=1] rusage[mem={resources.mem_mb}MB]"
