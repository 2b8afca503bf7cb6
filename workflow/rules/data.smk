# In: each dataset's file or URL.
# Out: its labelled rows and its folds, once every dataset has passed the check.

fetch = plan.stages["fetch_source"]
label = plan.stages["label_dataset"]
test = plan.stages["label_test"]
split = plan.stages["split_folds"]
check = plan.stages["check_datasets"]


# Local, because compute nodes are often offline.
rule fetch_source:
    """Copy the local file, or download it and check its checksum."""
    output:
        fetch.output,
    log:
        fetch.log,
    localrule: True
    params:
        command=fetch.command,
    shell:
        "{params.command}"


rule label_dataset:
    """Read and type the table, and merge its classes into a binary label."""
    input:
        source=label.input("source"),
        model=label.input("model"),
    output:
        label.output,
    log:
        label.log,
    localrule: label.is_light
    threads: label.threads
    resources:
        mem_mb=label.memory_mb,
        runtime=label.minutes,
    params:
        command=label.command,
    shell:
        "{params.command}"


rule label_test:
    """Read a `test` file the way that its training file was read."""
    input:
        source=test.input("source"),
        model=test.input("model"),
        dataset=test.input("dataset"),
    output:
        test.output,
    log:
        test.log,
    localrule: test.is_light
    threads: test.threads
    resources:
        mem_mb=test.memory_mb,
        runtime=test.minutes,
    params:
        command=test.command,
    shell:
        "{params.command}"


rule split_folds:
    """Assign the rows to stratified folds for each repeat, or to periods."""
    input:
        dataset=split.input("dataset"),
    output:
        split.output,
    log:
        split.log,
    localrule: split.is_light
    resources:
        mem_mb=split.memory_mb,
        runtime=split.minutes,
    params:
        command=split.command,
    shell:
        "{params.command}"


rule check_datasets:
    """Stop the run, with every problem found, before anything is trained."""
    input:
        stages=check.input("stages"),
    output:
        check.output,
    log:
        check.log,
    retries: 0
    localrule: True
    params:
        command=check.command,
    shell:
        "{params.command}"
