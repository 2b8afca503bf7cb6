# snakemake --profile profiles/generic, for PBS, SGE, LSF or task-spooler.
__use_yte__: true
__definitions__:
  - from cawnb.workflow.executors import installed
executor: ?installed("cluster-generic")
jobs: 100
local-cores: 2
retries: 2  # each retry doubles a job's memory and time
latency-wait: 60
# Up to 50 small training jobs share a submission, in which they run one after another.
group-components: {small: 50}
resources: {fits_at_once: 1}
set-resource-scopes: {fits_at_once: local}
# For your own rules. cawnb's size their requests themselves.
default-resources: {mem_mb: 2000, runtime: 30}
cluster-generic-status-cmd: '"${CAWNB_PYTHON:-python}" -P -m cawnb.workflow.queue_status'

# Uncomment the pair for your scheduler, and add your queue or account to the submit command.
# The scheduler's own log of each job goes to .snakemake/log/.

# PBS Pro. -V passes your environment on, such as PYTHONPATH.
# cluster-generic-submit-cmd: qsub -V -S /bin/sh -j oe -o .snakemake/log/ -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=$(({resources.runtime} * 60))
# cluster-generic-cancel-cmd: qdel

# SGE. h_vmem counts virtual memory for each slot. Libraries reserve far more than they use, and
# more for each core of the node, so it gets 3 GB of room and their threads are capped.
# cluster-generic-submit-cmd: qsub -terse -cwd -V -S /bin/sh -j y -o '.snakemake/log/sge-$JOB_ID.out' -v OMP_NUM_THREADS={threads},OPENBLAS_NUM_THREADS={threads},MALLOC_ARENA_MAX=2 -pe smp {threads} -l h_vmem=$((({resources.mem_mb} + 3000) / {threads}))M,h_rt=$(({resources.runtime} * 60))
# cluster-generic-cancel-cmd: qdel

# LSF. bsub prints a sentence, and bkill needs the job's number alone.
# cluster-generic-submit-cmd: sh -c 'said=$(bsub -o .snakemake/log/lsf-%J.out -n {threads} -W {resources.runtime} -R "span[hosts=1] rusage[mem={resources.mem_mb}MB]" "$0") && echo "$said" | sed -n "s/^Job <\([0-9]*\)>.*/\1/p"'
# cluster-generic-cancel-cmd: bkill

# task-spooler, a queue on one machine. It has no cancel command that stops a running job.
# cluster-generic-submit-cmd: tsp
