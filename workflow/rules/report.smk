# In: predictions and metrics.
# Out: the tables, models, figures and page, published as <output>/<name>-<digest>/.

SCORES = expand(rules.score_dataset.output.scores, dataset=plan.datasets)


rule write_tables:
    """Write the tidy tables, the predictions, and Tables 4.1 and 4.2."""
    input:
        scores=SCORES,
        datasets=expand(rules.label_dataset.output.dataset, dataset=plan.datasets),
        tests=expand(rules.label_test.output.dataset, dataset=wiring.datasets_with("test")),
        splits=expand(rules.split_folds.output.splits, dataset=plan.datasets),
        fits=wiring.fits,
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
        datasets=wiring.dataset_files,
        version=VERSION,
    script:
        "../scripts/write_tables.py"


rule write_models:
    """Write each final model, with its provenance and cross-validated metrics."""
    input:
        scores=SCORES,
        checksums=wiring.checksums,
        fits=wiring.fits,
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
        datasets=wiring.dataset_files,
        seed=plan.config.seed,
        packages=plan.packages,
        version=VERSION,
    script:
        "../scripts/write_models.py"


rule draw_dataset:
    """Draw a dataset's Figure 4.1, its curves, the learned weights and the best model's effects."""
    input:
        scores=rules.score_dataset.output.scores,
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
        version=VERSION,
    script:
        "../scripts/draw_dataset.py"


rule draw_summary:
    """Draw Figure 4.2, and the methods' ranks over the datasets."""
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
        datasets=list(plan.datasets),
        version=VERSION,
    script:
        "../scripts/draw_summary.py"


rule write_page:
    """Write report.html and methods.txt."""
    input:
        scores=SCORES,
        figures=wiring.figures,
        checksums=wiring.checksums,
        trigger=wiring.trigger("write_page"),
    output:
        part=report(directory(PARTS / "page"), category="The answer", htmlindex="report.html"),
    log:
        LOGS / "write_page/all.log",
    localrule: True
    params:
        settings=wiring.page_settings,
        seed=plan.config.seed,
        packages=plan.packages,
        version=VERSION,
    script:
        "../scripts/write_page.py"


# The output is only a receipt, because Snakemake deletes the outputs of a failed job.
rule publish_version:
    """Move a finished version into place and point `latest` at it."""
    input:
        parts=[rules.write_tables.output.part, rules.write_models.output.part],
        figures=wiring.figures,
        page=rules.write_page.output.part,
        checksums=wiring.checksums,
        designs=expand(rules.split_folds.output.design, dataset=plan.datasets),
        trigger=wiring.trigger("publish_version", wiring.is_published),
    output:
        receipt=WORK / "published.json",
    log:
        LOGS / "publish_version/all.log",
    localrule: True
    params:
        settings=wiring.publishing_settings,
        version=VERSION,
    script:
        "../scripts/publish_version.py"
