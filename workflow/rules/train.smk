# In: labelled rows and folds.
# Out: out-of-fold predictions for each method and λ, and their metrics.

words = plan.stages["weigh_words"]
prepare = plan.stages["prepare_folds"]
train = plan.stages["train_folds"]
holdout = plan.stages["predict_test"]
score = plan.stages["score_dataset"]


rule weigh_words:
    """Learn the evidence of each text's words, on each training fold."""
    input:
        dataset=words.input("dataset"),
        folds=words.input("folds"),
        checked=ancient(plan.checked),
    output:
        words.output,
    log:
        words.log,
    localrule: words.is_light
    resources:
        mem_mb=words.memory_mb,
        runtime=words.minutes,
    params:
        command=words.command,
    shell:
        "{params.command}"


rule prepare_folds:
    """Scale or discretise: fit the means or the cut points on each training fold."""
    input:
        dataset=prepare.input("dataset"),
        folds=prepare.input("folds"),
        words=prepare.input("words"),
        checked=ancient(plan.checked),
    output:
        prepare.output,
    log:
        prepare.log,
    localrule: prepare.is_light
    resources:
        mem_mb=prepare.memory_mb,
        runtime=prepare.minutes,
    params:
        command=prepare.command,
    shell:
        "{params.command}"


# One thread, so that no result depends on the number of cores. Folds run in parallel instead.
rule train_folds:
    """Fit one method on a batch of folds, across the λ grid; with the last, on all the rows."""
    input:
        dataset=train.input("dataset"),
        folds=train.input("folds"),
        prepared=train.input("prepared"),
    output:
        directory(train.output),
    log:
        train.log,
    benchmark:
        train.benchmark
    resources:
        mem_mb=train.memory_mb,
        runtime=train.minutes,
    params:
        command=train.command,
    shell:
        "{params.command}"


rule predict_test:
    """Predict the `test` file by one method, fitted on all the rows."""
    input:
        dataset=holdout.input("dataset"),
        test=holdout.input("test"),
        final=holdout.input("final"),
        checked=ancient(plan.checked),
    output:
        holdout.output,
    log:
        holdout.log,
    benchmark:
        holdout.benchmark
    resources:
        mem_mb=holdout.memory_mb,
        runtime=holdout.minutes,
    params:
        command=holdout.command,
    shell:
        "{params.command}"


rule score_dataset:
    """Compute the metrics of each fold, and pool them."""
    input:
        dataset=score.input("dataset"),
        folds=score.input("folds"),
        fits=score.input("fits"),
        test=score.input("test"),
        test_fits=score.input("test_fits"),
    output:
        score.output,
    log:
        score.log,
    localrule: score.is_light
    resources:
        mem_mb=score.memory_mb,
        runtime=score.minutes,
    params:
        command=score.command,
    shell:
        "{params.command}"
