# fetch → label → split → scale or discretise → train → score → draw → publish
#
# `plan` lists every job, and names each output by a hash of its data, settings and code.
# A rule only wires files together; its work is the function of the same name in cawnb.steps.

import sys

from cawnb.plan import launch

plan = launch.plan_run(workflow, config)
STEP = "{sys.executable:q} -P -m cawnb.steps {params.call:q}"


wildcard_constraints:
    job="[a-z0-9-]+",


include: "rules/data.smk"
include: "rules/train.smk"
include: "rules/report.smk"
include: "rules/tutorial.smk"


rule results:
    """The published version. A Snakefile that includes this one asks for this rule's input."""
    input:
        plan.receipt,


onstart:
    launch.begin(plan)


onsuccess:
    launch.report_success(plan)


onerror:
    launch.report_failure(plan)
