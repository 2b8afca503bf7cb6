# What can be asked for by name. A part goes to <output>/unpublished/, and makes no version.

gather = plan.stages["gather_part"]


rule results:
    """The published version. A Snakefile that includes this one asks for this rule's input."""
    input:
        plan.receipt,


rule tables:
    """Build the tables, and say where they are."""
    input:
        plan.parts["tables"],
        plan.checked,
    log:
        gather.log.replace("{job}", "tables"),
    localrule: True
    params:
        command=lambda wildcards, output: gather.command_of("tables"),
    shell:
        "{params.command}"


rule figures:
    """Build the figures, and say where they are."""
    input:
        plan.parts["figures"],
        plan.checked,
    log:
        gather.log.replace("{job}", "figures"),
    localrule: True
    params:
        command=lambda wildcards, output: gather.command_of("figures"),
    shell:
        "{params.command}"


rule models:
    """Build the models, and say where they are."""
    input:
        plan.parts["models"],
        plan.checked,
    log:
        gather.log.replace("{job}", "models"),
    localrule: True
    params:
        command=lambda wildcards, output: gather.command_of("models"),
    shell:
        "{params.command}"
