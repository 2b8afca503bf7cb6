# In: predictions and metrics.
# Out: the tables, models and figures, published as <output>/<name>-<digest>/.

tables = plan.stages["write_tables"]
models = plan.stages["write_models"]
dataset_figures = plan.stages["draw_datasets"]
summary_figures = plan.stages["draw_summary"]
page = plan.stages["write_page"]
publish = plan.stages["publish_version"]


rule write_tables:
    """Write the tidy tables, the predictions, and Tables 4.1 and 4.2."""
    input:
        scores=tables.input("scores"),
        datasets=tables.input("datasets"),
        folds=tables.input("folds"),
        fits=tables.input("fits"),
        tests=tables.input("tests"),
        test_fits=tables.input("test_fits"),
    output:
        report(directory(tables.output), category="Tables", patterns=["tables/{table}.csv"]),
    log:
        tables.log,
    localrule: tables.is_light
    resources:
        mem_mb=tables.memory_mb,
        runtime=tables.minutes,
    params:
        command=tables.command,
    shell:
        "{params.command}"


rule write_models:
    """Write each final model, with its provenance and cross-validated metrics."""
    input:
        scores=models.input("scores"),
        finals=models.input("finals"),
        sources=models.input("sources"),
    output:
        report(
            directory(models.output),
            category="Models",
            subcategory="{dataset}",
            patterns=["models/{dataset}/{method}.json"],
        ),
    log:
        models.log,
    localrule: True
    params:
        command=models.command,
    shell:
        "{params.command}"


rule draw_datasets:
    """Draw Figure 4.1, each metric against λ, and the learned weights."""
    input:
        scores=dataset_figures.input("scores"),
    output:
        report(
            directory(dataset_figures.output),
            category="Figures",
            subcategory="{dataset}",
            patterns=["figures/{dataset}/{figure}.png"],
        ),
    log:
        dataset_figures.log,
    localrule: True
    params:
        command=dataset_figures.command,
    shell:
        "{params.command}"


rule draw_summary:
    """Draw Figure 4.2, and rank the methods over the datasets."""
    input:
        scores=summary_figures.input("scores"),
    output:
        report(
            directory(summary_figures.output),
            category="Figures",
            subcategory="All datasets",
            patterns=["figures/{figure}.png"],
        ),
    log:
        summary_figures.log,
    localrule: True
    params:
        command=summary_figures.command,
    shell:
        "{params.command}"


rule write_page:
    """Write report.html."""
    input:
        scores=page.input("scores"),
        figures=page.input("figures"),
        sources=page.input("sources"),
    output:
        report(directory(page.output), category="The answer", htmlindex="report.html"),
    log:
        page.log,
    localrule: True
    params:
        command=page.command,
    shell:
        "{params.command}"


# The output is only a receipt, because Snakemake deletes the outputs of a failed job.
rule publish_version:
    """Move a finished version into place and point `latest` at it."""
    input:
        parts=publish.input("parts"),
        sources=publish.input("sources"),
        folds=publish.input("folds"),
        # Not ancient here: Snakemake overlooks missing files behind an ancient input that reruns.
        checked=plan.checked,
    output:
        publish.output,
    log:
        publish.log,
    localrule: True
    params:
        command=publish.command,
    shell:
        "{params.command}"
