# In: a dataset with a `tutorial` key.
# Out: the logistic regression tutorial's figures.


rule pick_tutorial_columns:
    """Keep the two numeric columns."""
    input:
        dataset=rules.label_dataset.output.dataset,
        trigger=wiring.trigger("pick_tutorial_columns"),
    output:
        dataset=DATASET / "tutorial.gz",
    log:
        LOGS / "pick_tutorial_columns/{dataset}.log",
    priority: 1
    localrule: plan.is_light
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        name=wiring.dataset_name,
        tutorial=wiring.tutorial,
        version=VERSION,
    script:
        "../scripts/pick_tutorial_columns.py"


rule draw_tutorial:
    """Fit by mini-batch descent, plain and expanded, and draw both fits."""
    input:
        dataset=rules.pick_tutorial_columns.output.dataset,
        trigger=wiring.trigger("draw_tutorial"),
    output:
        part=report(
            directory(PARTS / "tutorial/{dataset}"),
            category="Figures",
            subcategory="{name}: tutorial",
            patterns=["figures/{name}/tutorial/{figure}.png"],
        ),
    log:
        LOGS / "draw_tutorial/{dataset}.log",
    localrule: plan.is_light
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        name=wiring.dataset_name,
        tutorial=wiring.tutorial,
        seed=plan.config.seed,
        version=VERSION,
    script:
        "../scripts/draw_tutorial.py"
