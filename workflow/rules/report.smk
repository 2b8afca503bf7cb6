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
    output:
        directory(tables.output),
    log:
        tables.log,
    localrule: tables.is_light
    resources:
        mem_mb=tables.memory_mb,
        runtime=tables.minutes,
    params:
        call=tables.call,
    shell:
        STEP


rule write_models:
    """Write each final model, with its provenance and cross-validated metrics."""
    input:
        scores=models.input("scores"),
        finals=models.input("finals"),
        sources=models.input("sources"),
    output:
        directory(models.output),
    log:
        models.log,
    localrule: True
    params:
        call=models.call,
    shell:
        STEP


rule draw_datasets:
    """Draw Figure 4.1, each metric against λ, and the learned weights."""
    input:
        scores=dataset_figures.input("scores"),
    output:
        directory(dataset_figures.output),
    log:
        dataset_figures.log,
    localrule: True
    params:
        call=dataset_figures.call,
    shell:
        STEP


rule draw_summary:
    """Draw Figure 4.2, and rank the methods over the datasets."""
    input:
        scores=summary_figures.input("scores"),
    output:
        directory(summary_figures.output),
    log:
        summary_figures.log,
    localrule: True
    params:
        call=summary_figures.call,
    shell:
        STEP


rule write_page:
    """Write report.html."""
    input:
        scores=page.input("scores"),
        figures=page.input("figures"),
        sources=page.input("sources"),
    output:
        directory(page.output),
    log:
        page.log,
    localrule: True
    params:
        call=page.call,
    shell:
        STEP


# The output is only a receipt, because Snakemake deletes the outputs of a failed job.
rule publish_version:
    """Move a finished version into place and point `latest` at it."""
    input:
        parts=publish.input("parts"),
        sources=publish.input("sources"),
        # Not ancient here: Snakemake overlooks missing files behind an ancient input that reruns.
        checked=plan.checked,
    output:
        publish.output,
    log:
        publish.log,
    localrule: True
    params:
        call=publish.call,
    shell:
        STEP
