# What can be asked for by name, or be the input of a user's rule.


rule results:
    """The published version. A Snakefile that includes this one asks for this rule's input."""
    input:
        rules.publish_version.output.receipt,


rule tables:
    """Build the tables into <output>/unpublished/, and make no version."""
    input:
        parts=[rules.write_tables.output.part],
    log:
        LOGS / "gather_part/tables.log",
    localrule: True
    params:
        stage=wiring.stage("publishing.gather_part"),
        folder=UNPUBLISHED / "tables",
    run:
        params.stage.run_job(locals())


rule figures:
    """Build the figures into <output>/unpublished/, and make no version."""
    input:
        parts=wiring.figures,
    log:
        LOGS / "gather_part/figures.log",
    localrule: True
    params:
        stage=wiring.stage("publishing.gather_part"),
        folder=UNPUBLISHED / "figures",
    run:
        params.stage.run_job(locals())


rule models:
    """Build the models into <output>/unpublished/, and make no version."""
    input:
        parts=[rules.write_models.output.part],
    log:
        LOGS / "gather_part/models.log",
    localrule: True
    params:
        stage=wiring.stage("publishing.gather_part"),
        folder=UNPUBLISHED / "models",
    run:
        params.stage.run_job(locals())


rule copy_result:
    """Build any one file of a version, such as tables/summary.csv, for a user's rule to read."""
    input:
        parts=wiring.parts_with_file,
        trigger=wiring.trigger("copy_result"),
    output:
        file=UNPUBLISHED / "{file}",
    log:
        LOGS / "copy_result/{file}.log",
    wildcard_constraints:
        file=r"(tables|figures|models)/.+|report\.html|methods\.txt|timings\.csv",
    localrule: True
    params:
        stage=wiring.stage("publishing.copy_result"),
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule refuse_latest:
    """A published version never changes, so a rule that read `latest` would miss every change."""
    input:
        wiring.refuse_latest,
    output:
        OUTPUT / "latest/{file}",
