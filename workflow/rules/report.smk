# In: predictions and metrics.
# Out: the tables, models, figures and page, published as <output>/<name>-<digest>/.

SCORES = expand(DATASET / "scores.pickle", dataset=plan.datasets)
CHECKSUMS = expand(DATASET / "checksums.json", dataset=plan.datasets)
CHECKSUMS += wiring.where("test", DATASET / "test-checksums.json")(wildcards={})


rule write_tables:
    """Write the tidy tables, the predictions, the timings, and the tables for a manuscript."""
    input:
        scores=SCORES,
        dataset=expand(DATASET / "dataset.gz", dataset=plan.datasets),
        test=wiring.where("test", DATASET / "test.gz"),
        splits=expand(DATASET / "splits.pickle", dataset=plan.datasets),
        fits=wiring.fits,
        holdouts=wiring.where("test", DATASET / "methods/{method}/test.pickle"),
        trigger=wiring.trigger("write_tables"),
    output:
        part=report(directory(PARTS / "tables"), category="Tables", patterns=["tables/{table}.csv"]),
    log:
        LOGS / "write_tables/all.log",
    localrule: plan.is_light
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        stage=wiring.stage("scoring.write_tables"),
        metrics=plan.config.metrics,
        reference=wiring.constant(plan.config.reference_method),
        datasets=list(plan.datasets),
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule write_models:
    """Write each final model, with its provenance and cross-validated metrics."""
    input:
        scores=SCORES,
        checksums=CHECKSUMS,
        trigger=wiring.trigger("write_models"),
    output:
        part=report(
            directory(PARTS / "models"),
            category="Models",
            subcategory="{name}",
            patterns=["models/{name}/{method}.json"],
        ),
    log:
        LOGS / "write_models/all.log",
    localrule: True
    params:
        stage=wiring.stage("scoring.write_models"),
        datasets=list(plan.datasets),
        packages=plan.packages,
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule draw_dataset:
    """Draw a dataset's Figure 4.1, its curves, the learned weights and the best model's effects."""
    input:
        scores=DATASET / "scores.pickle",
        trigger=wiring.trigger("draw_dataset"),
    output:
        part=report(
            directory(PARTS / "figures/{dataset}"),
            category="Figures",
            subcategory="{name}",
            patterns=["figures/{name}/{figure}.png"],
        ),
    log:
        LOGS / "draw_dataset/{dataset}.log",
    localrule: True
    params:
        stage=wiring.stage("presenting.dataset_figures"),
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule draw_summary:
    """Draw Figure 4.2, and the figures that compare the methods across the datasets."""
    input:
        scores=SCORES,
        trigger=wiring.trigger("draw_summary"),
    output:
        part=report(
            directory(PARTS / "summary"),
            category="Figures",
            subcategory="All datasets",
            patterns=["figures/{figure}.png"],
        ),
    log:
        LOGS / "draw_summary/all.log",
    localrule: True
    params:
        stage=wiring.stage("presenting.summary_figures"),
        metrics=plan.config.metrics,
        reference=wiring.constant(plan.config.reference_method),
        datasets=list(plan.datasets),
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule write_page:
    """Write report.html and methods.txt."""
    input:
        scores=SCORES,
        figures=wiring.figures,
        checksums=CHECKSUMS,
        trigger=wiring.trigger("write_page"),
    output:
        part=report(directory(PARTS / "page"), category="The answer", htmlindex="report.html"),
    log:
        LOGS / "write_page/all.log",
    localrule: True
    params:
        stage=wiring.stage("presenting.write_page"),
        metrics=plan.config.metrics,
        reference=wiring.constant(plan.config.reference_method),
        title=wiring.constant(plan.config.name),
        origins=wiring.constant(plan.origins),
        needs_peers=any(entry.variant.kind.needs for entry in plan.config.methods),
        # It stands for the list of figures.
        identity=plan.identity,
        packages=plan.packages,
        version=VERSION,
    run:
        params.stage.run_job(locals())


# The output is only a receipt, because Snakemake deletes the outputs of a failed job.
rule publish_version:
    """Move a finished version into place and point `latest` at it."""
    input:
        parts=wiring.all_parts,
        checksums=CHECKSUMS,
        designs=expand(DATASET / "folds.json", dataset=plan.datasets),
        trigger=wiring.trigger("publish_version", wiring.is_published),
    output:
        receipt=WORK / "published.json",
    log:
        LOGS / "publish_version/all.log",
    localrule: True
    params:
        stage=wiring.stage("publishing.publish_version"),
        config=wiring.constant(plan.config.as_written()),
        identity=plan.identity,
        packages=plan.packages,
        version=VERSION,
    run:
        params.stage.run_job(locals())
