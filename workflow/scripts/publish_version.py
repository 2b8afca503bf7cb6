from cawnb.storage import read_json
from cawnb.workflow.job import running
from cawnb.workflow.labelling import source_checksums
from cawnb.workflow.publish import publish_version

with running(snakemake) as job:
    publish_version(
        job,
        parts=[*snakemake.input.parts, *snakemake.input.figures, snakemake.input.page],
        inputs=source_checksums(snakemake.input.checksums),
        designs=list(map(read_json, snakemake.input.designs)),
        **snakemake.params.settings,
    )
