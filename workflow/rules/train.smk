# In: labelled rows and folds.
# Out: out-of-fold predictions for each method and λ, and their metrics.


rule weigh_words:
    """Learn the evidence of each text's words, and the censoring weights, on each training fold."""
    input:
        dataset=DATASET / "dataset.gz",
        splits=DATASET / "splits.pickle",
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
        stage=wiring.stage("training.weigh_words"),
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule prepare_folds:
    """Scale or discretise: fit the means or the cut points on each training fold."""
    input:
        dataset=DATASET / "dataset.gz",
        splits=DATASET / "splits.pickle",
        words=wiring.where("is_reweighed", DATASET / "words.pickle"),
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
        stage=wiring.stage("training.prepare_folds"),
        preparation=wiring.preparation,
        batch=wiring.batch,
        version=VERSION,
    run:
        params.stage.run_job(locals())


# One thread, so that no result depends on the number of cores. Batches run in parallel instead.
rule train_folds:
    """Fit one method on a batch of folds, across the λ grid; with the last, on all the rows."""
    input:
        dataset=DATASET / "dataset.gz",
        splits=DATASET / "splits.pickle",
        features=wiring.features,
        trigger=wiring.trigger("train_folds"),
    output:
        fits=directory(DATASET / "methods/{method}/batch-{batch}"),
    log:
        LOGS / "train_folds/{dataset}/{method}/batch-{batch}.log",
    benchmark:
        BENCHMARKS / "train_folds/{dataset}/{method}/batch-{batch}.tsv"
    wildcard_constraints:
        batch=r"\d+",
    group:
        wiring.group
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
        fits_at_once=1,
    params:
        stage=wiring.stage("training.train_folds"),
        team=wiring.team,
        outside_code=wiring.outside_code,
        batch=wiring.batch,
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule predict_test:
    """Predict the `test` file by one method, fitted on all the rows."""
    input:
        dataset=DATASET / "dataset.gz",
        test=DATASET / "test.gz",
        fits=wiring.fits,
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
        stage=wiring.stage("training.predict_test"),
        team=wiring.team,
        outside_code=wiring.outside_code,
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule score_dataset:
    """Compute each method's metrics with their intervals, and compare the methods."""
    input:
        dataset=DATASET / "dataset.gz",
        splits=DATASET / "splits.pickle",
        test=wiring.where("test", DATASET / "test.gz"),
        fits=wiring.fits,
        holdouts=wiring.where("test", DATASET / "methods/{method}/test.pickle"),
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
        stage=wiring.stage("scoring.score_dataset"),
        design=wiring.of_dataset("design"),
        on_failure=plan.config.on_failure,
        version=VERSION,
    run:
        params.stage.run_job(locals())


# Only on request, as tables/predictions.parquet holds every method's.
rule write_predictions:
    """Write one method's out-of-fold predictions on one dataset."""
    input:
        dataset=DATASET / "dataset.gz",
        splits=DATASET / "splits.pickle",
        fits=wiring.fits,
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
        stage=wiring.stage("scoring.write_method_predictions"),
        design=wiring.one_method,
        version=VERSION,
    run:
        params.stage.run_job(locals())
