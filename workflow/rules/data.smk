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
        notes=DATASET / "download-{role}/notes.json",
    log:
        LOGS / "fetch_source/{dataset}/{role}.log",
    priority: 2
    localrule: True
    params:
        settings=wiring.download_settings,
    script:
        "../scripts/fetch_source.py"


rule label_dataset:
    """Read and type the table, merge its classes into a binary label, and guard against leakage."""
    input:
        unpack(wiring.table_inputs),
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
        settings=wiring.table_settings,
        # Not a plain value, and not in the fingerprint, so raising a limit reruns nothing.
        limits=Limits(**plan.config.limits.model_dump()),
        version=VERSION,
    script:
        "../scripts/label_dataset.py"


rule label_test:
    """Read a `test` file the way that its training file was read."""
    input:
        unpack(wiring.test_inputs),
        dataset=rules.label_dataset.output.dataset,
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
        settings=wiring.test_settings,
        limits=Limits(**plan.config.limits.model_dump()),
        version=VERSION,
    script:
        "../scripts/label_test.py"


rule split_folds:
    """Assign the rows to stratified folds for each repeat, or to periods."""
    input:
        dataset=rules.label_dataset.output.dataset,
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
        name=wiring.dataset_name,
        cv=plan.config.cv.model_dump(include={"folds", "repeats"}),
        seed=plan.config.seed,
        version=VERSION,
    script:
        "../scripts/split_folds.py"
