# In: each dataset's file or URL.
# Out: its labelled rows and its folds.
#
# These rules have priority, so that a mistake in any dataset shows before much is trained.


# Local, because compute nodes are often offline.
rule fetch_source:
    """Download a table, and check its checksum."""
    input:
        trigger=wiring.trigger("fetch_source", wiring.is_download_usable),
    output:
        table=DATASET / "download-{role}/table",
        notes=DATASET / "download-{role}/notes.pickle",
    log:
        LOGS / "fetch_source/{dataset}/{role}.log",
    priority: 2
    localrule: True
    params:
        stage=wiring.stage("reading.fetch_source"),
        name=wiring.of_dataset("name"),
        source=wiring.download,
    run:
        params.stage.run_job(locals())


rule label_dataset:
    """Read and type the table, merge its classes into a binary label, and guard against leakage."""
    input:
        unpack(wiring.source_inputs("data")),
        trigger=wiring.trigger("label_dataset"),
    output:
        dataset=DATASET / "dataset.gz",
        rows=DATASET / "rows.parquet",
        checksums=DATASET / "checksums.json",
    log:
        LOGS / "label_dataset/{dataset}.log",
    priority: 2
    localrule: plan.is_light
    threads: wiring.threads
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        stage=wiring.stage("reading.label_dataset"),
        name=wiring.of_dataset("name"),
        sources=wiring.sources("data"),
        options=wiring.of_dataset("options"),
        # Not a plain value, and not in the fingerprint, so raising a limit reruns nothing.
        limits=Limits(**plan.config.limits.model_dump()),
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule label_test:
    """Read a `test` file the way that its training file was read."""
    input:
        unpack(wiring.source_inputs("test")),
        dataset=DATASET / "dataset.gz",
        trigger=wiring.trigger("label_test"),
    output:
        dataset=DATASET / "test.gz",
        checksums=DATASET / "test-checksums.json",
    log:
        LOGS / "label_test/{dataset}.log",
    priority: 2
    localrule: plan.is_light
    threads: wiring.threads
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        stage=wiring.stage("reading.label_test"),
        name=wiring.of_dataset("name"),
        sources=wiring.sources("test"),
        options=wiring.of_dataset("options"),
        limits=Limits(**plan.config.limits.model_dump()),
        version=VERSION,
    run:
        params.stage.run_job(locals())


rule split_folds:
    """Assign the rows to stratified folds for each repeat, or to periods."""
    input:
        dataset=DATASET / "dataset.gz",
        trigger=wiring.trigger("split_folds"),
    output:
        splits=DATASET / "splits.pickle",
        folds=DATASET / "folds.parquet",
        design=DATASET / "folds.json",
    log:
        LOGS / "split_folds/{dataset}.log",
    priority: 1
    localrule: plan.is_light
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
    params:
        stage=wiring.stage("reading.split_folds"),
        name=wiring.of_dataset("name"),
        cv=plan.config.cv.model_dump(include={"folds", "repeats"}),
        seed=plan.config.seed,
        version=VERSION,
    run:
        params.stage.run_job(locals())
