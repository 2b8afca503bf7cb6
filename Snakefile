from cawnb.plan import launch

config = launch.read_config(workflow, "config.yaml")


include: "workflow/cawnb.smk"


rule all:
    default_target: True
    input:
        plan.receipt,
