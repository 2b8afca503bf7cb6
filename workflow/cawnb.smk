# fetch → label → split → scale or discretise → train → score → draw → publish
#
# `plan` lists every job, and names each output by a hash of its data, settings and code.
# A rule only wires files together; its work is the function of the same name in cawnb.workflow.steps.

from cawnb.workflow import launch

plan = launch.plan_run(workflow, config)


wildcard_constraints:
    job="[a-z0-9-]+",


include: "rules/data.smk"
include: "rules/train.smk"
include: "rules/report.smk"
include: "rules/tutorial.smk"
include: "rules/targets.smk"


onstart:
    launch.begin(plan)


onsuccess:
    launch.finish(plan)


onerror:
    launch.report_failure(plan)
