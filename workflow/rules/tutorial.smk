# In: a dataset with a `tutorial` key.
# Out: the logistic regression tutorial's figures.


rule pick_tutorial_columns:
    """Keep the two numeric columns."""
    input:
        dataset=DATASET / "dataset.gz",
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
        stage=wiring.stage("reading.pick_tutorial_columns"),
        name=wiring.of_dataset("name"),
        columns=wiring.of_dataset("entry.tutorial.columns"),
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule draw_tutorial:
    """Fit by mini-batch descent, plain and expanded, and draw both fits."""
    input:
        dataset=DATASET / "tutorial.gz",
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
        stage=wiring.stage("presenting.tutorial_figures"),
        name=wiring.of_dataset("name"),
        times=wiring.of_dataset("entry.tutorial.times"),
        classes=wiring.of_dataset("entry.tutorial.classes"),
        seed=plan.config.seed,
        version=VERSION,
    run:
        params.stage.run_job(locals())
