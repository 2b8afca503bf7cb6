# In: a dataset with a `tutorial` key.
# Out: the logistic regression tutorial's figures.

tutorial_columns = plan.stages["pick_tutorial_columns"]
tutorial_figures = plan.stages["draw_tutorial"]


rule pick_tutorial_columns:
    """Keep the two numeric columns."""
    input:
        dataset=tutorial_columns.input("dataset"),
    output:
        tutorial_columns.output,
    log:
        tutorial_columns.log,
    localrule: tutorial_columns.is_light
    resources:
        mem_mb=tutorial_columns.memory_mb,
        runtime=tutorial_columns.minutes,
    params:
        command=tutorial_columns.command,
    shell:
        "{params.command}"


rule draw_tutorial:
    """Fit by mini-batch descent, plain and expanded, and draw both fits."""
    input:
        dataset=tutorial_figures.input("dataset"),
        checked=ancient(plan.checked),
    output:
        report(
            directory(tutorial_figures.output),
            category="Figures",
            subcategory="{dataset}: tutorial",
            patterns=["figures/{dataset}/tutorial/{figure}.png"],
        ),
    log:
        tutorial_figures.log,
    localrule: tutorial_figures.is_light
    resources:
        mem_mb=tutorial_figures.memory_mb,
        runtime=tutorial_figures.minutes,
    params:
        command=tutorial_figures.command,
    shell:
        "{params.command}"
