# In: labelled rows and folds.
# Out: out-of-fold predictions for each method and λ, and their metrics.


rule weigh_words:
    """Learn the evidence of each text's words, on each training fold."""
    input:
        dataset=rules.label_dataset.output.dataset,
        splits=rules.split_folds.output.splits,
        trigger=wiring.trigger("weigh_words"),
    output:
        words=DATASET / "words.pickle",
    log:
        LOGS / "weigh_words/{dataset}.log",
    localrule: plan.is_light
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        version=VERSION,
    script:
        "../scripts/weigh_words.py"


rule prepare_folds:
    """Scale or discretise: fit the means or the cut points on each training fold."""
    input:
        dataset=rules.label_dataset.output.dataset,
        splits=rules.split_folds.output.splits,
        words=wiring.words,
        trigger=wiring.trigger("prepare_folds"),
    output:
        features=DATASET / "features/{features}/batch-{batch}.pickle",
    log:
        LOGS / "prepare_folds/{dataset}/{features}/batch-{batch}.log",
    localrule: plan.is_light
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        preparation=wiring.preparation,
        batch=wiring.batch,
        version=VERSION,
    script:
        "../scripts/prepare_folds.py"


# One thread, so that no result depends on the number of cores. Batches run in parallel instead.
rule train_folds:
    """Fit one method on a batch of folds, across the λ grid; with the last, on all the rows."""
    input:
        dataset=rules.label_dataset.output.dataset,
        splits=rules.split_folds.output.splits,
        features=wiring.features_for_method,
        trigger=wiring.trigger("train_folds"),
    output:
        fits=directory(DATASET / "methods/{method}/batch-{batch}"),
    log:
        LOGS / "train_folds/{dataset}/{method}/batch-{batch}.log",
    benchmark:
        BENCHMARKS / "train_folds/{dataset}/{method}/batch-{batch}.tsv"
    wildcard_constraints:
        batch=r"\d+",
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        settings=wiring.training_settings,
        batch=wiring.batch,
        version=VERSION,
    script:
        "../scripts/train_folds.py"


rule predict_test:
    """Predict the `test` file by one method, fitted on all the rows."""
    input:
        dataset=rules.label_dataset.output.dataset,
        test=rules.label_test.output.dataset,
        last_batch=wiring.last_batch,
        trigger=wiring.trigger("predict_test"),
    output:
        fits=DATASET / "methods/{method}/test.pickle",
    log:
        LOGS / "predict_test/{dataset}/{method}.log",
    benchmark:
        BENCHMARKS / "predict_test/{dataset}/{method}.tsv"
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        settings=wiring.training_settings,
        version=VERSION,
    script:
        "../scripts/predict_test.py"


rule score_dataset:
    """Compute each method's metrics with their intervals, and compare the methods."""
    input:
        dataset=rules.label_dataset.output.dataset,
        splits=rules.split_folds.output.splits,
        test=wiring.test,
        fits=wiring.fits,
        trigger=wiring.trigger("score_dataset"),
    output:
        scores=DATASET / "scores.pickle",
    log:
        LOGS / "score_dataset/{dataset}.log",
    localrule: plan.is_light
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        design=wiring.design,
        methods=wiring.method_files,
        version=VERSION,
    script:
        "../scripts/score_dataset.py"


# Only on request, as tables/predictions.parquet holds every method's.
rule write_predictions:
    """Write one method's out-of-fold predictions on one dataset."""
    input:
        dataset=rules.label_dataset.output.dataset,
        splits=rules.split_folds.output.splits,
        fits=wiring.fits_of_one_method,
        trigger=wiring.trigger("write_predictions"),
    output:
        predictions=DATASET / "methods/{method}/predictions.parquet",
    log:
        LOGS / "write_predictions/{dataset}/{method}.log",
    localrule: plan.is_light
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        method=wiring.one_method,
        version=VERSION,
    script:
        "../scripts/write_predictions.py"
