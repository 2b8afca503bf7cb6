# download → label → split → scale or discretise → train → score → tables and figures → publish
#
# Each rule's `stage` is its function in cawnb.workflow.jobs, and cawnb_wiring.py has the
# functions that give a job its inputs and settings. The wildcards are:
#
#   dataset   a dataset's name or, where that is not safe in a path, a safe form of it
#   method    a method, or several that are trained from one fit, joined by +
#   features  a way to scale or discretise, which methods share
#   batch     a range of folds, numbered from 0
#
# Each output is stamped with the params, inputs and code that made it. A rule's input `trigger`
# reruns it unless those are what this run asks for.
#
# Any file is a target, such as results/.work/datasets/yeast/methods/nb/predictions.parquet.
# A rule of your own takes its inputs from UNPUBLISHED, as the Snakefile's example does, and
# docs/results.md lists them. `plan.config` is the validated config, which takes no other keys.

from cawnb.table.options import Limits
from cawnb.workflow import launch
from cawnb.workflow.code_version import package_versions
from cawnb_wiring import Wiring

wiring = Wiring(launch.start(workflow, config), rules)
plan = wiring.plan

# By default results/, and results/.work/ for the files between the rules.
OUTPUT, WORK = plan.output, plan.work
UNPUBLISHED = OUTPUT / "unpublished"
LOGS, BENCHMARKS = WORK / "logs", WORK / "benchmarks"
DATASET = WORK / "datasets/{dataset}"
# Each holds some of a version's files, under the paths that they will have there.
PARTS = WORK / "parts"

# A parameter of every rule that computes, so that they all rerun when the code changes.
VERSION = [plan.code, package_versions()]


include: "rules/data.smk"
include: "rules/train.smk"
include: "rules/report.smk"
include: "rules/tutorial.smk"
include: "rules/targets.smk"


wiring.finish()
