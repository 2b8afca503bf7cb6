"""The functions from a job's wildcards to its inputs, settings and resources.

They are methods, in a module of their own, because an included Snakefile shares its names with the
user's. A variable of theirs could otherwise replace one, and Snakemake would hide the error.
"""

from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from snakemake.io import ancient, expand

from cawnb.errors import suggestion
from cawnb.workflow.jobs.publishing import is_published
from cawnb.workflow.launch import Stage, stop
from cawnb.workflow.plan import features_slug, slug


def _named(kind, name, choices):
    if name in choices:
        return choices[name]
    if slug(name) in choices:
        stop(f"Under .work, the {kind} {name!r} is written {slug(name)}.")
    stop(f"The config has no {kind} {name!r}. {suggestion(name, choices)}")


class Wiring:
    """A `role` is "data" for a dataset's own table, or "test" for its test file."""

    def __init__(self, run, rules):
        self.run, self.plan, self.rules = run, run.plan, rules

    def stage(self, name):
        return Stage(self.run, name)

    def finish(self):
        """Call this once the rules are defined."""
        self.run.snakemake.run_stages_in_threads(Stage)

    def trigger(self, rule_name, is_valid=lambda wildcards: True):
        """Return an input function that reruns a job unless its outputs' stamps match this run.

        `is_valid` is a further condition on the outputs.
        """

        def trigger_file(wildcards):
            rule = getattr(self.rules, rule_name)
            outputs = [str(output).format(**wildcards) for output in rule.output]
            params = {
                name: value(wildcards) if callable(value) else value
                for name, value in rule.params.items()
            }
            must_run = self.run.needs(outputs, params, is_valid(wildcards))
            return self.run.trigger if must_run else ancient(self.run.trigger)

        return trigger_file

    # Settings

    def dataset(self, wildcards):
        return _named("dataset", wildcards.dataset, self.plan.datasets)

    def of_dataset(self, attribute):
        """Return a function that gives an attribute of the wildcard's `DatasetPlan`."""
        return lambda wildcards: attrgetter(attribute)(self.dataset(wildcards))

    def constant(self, value):
        """Return a function that gives the value, in which Snakemake then seeks no wildcards."""
        return lambda wildcards: value

    def team(self, wildcards):
        """Return the methods that one job trains: usually one, or the card and its teacher."""
        return _named("method", wildcards.method, self.dataset(wildcards).teams)

    def outside_code(self, wildcards):
        return [self.plan.outside_code[name] for name in self.team(wildcards).names]

    def preparation(self, wildcards):
        return _named("features", wildcards.features, self.dataset(wildcards).preparations)

    def batch(self, wildcards):
        return self.dataset(wildcards).batches[int(wildcards.batch)]

    def one_method(self, wildcards):
        """Return the design with just the wildcard's method."""
        design = self.dataset(wildcards).design
        variants = {slug(variant.name): variant for variant in design.variants}
        return replace(design, variants=[_named("method", wildcards.method, variants)])

    # Sources

    def download(self, wildcards):
        return self.dataset(wildcards).download(wildcards.role)

    def is_download_usable(self, wildcards):
        """Return whether a download has a checksum or could be read. If not, it may be cut off."""
        reader = self.rules.label_dataset if wildcards.role == "data" else self.rules.label_test
        was_read = Path(reader.output.dataset.format(dataset=wildcards.dataset)).exists()
        return was_read or self.download(wildcards)["sha256"] is not None

    def sources(self, role):
        """Return a function that gives the table and any incumbent's model."""

        def files(wildcards):
            download = self.rules.fetch_source.output.table.format(**wildcards, role=role)
            return self.dataset(wildcards).files(role, str(download))

        return files

    def source_inputs(self, role):
        def inputs(wildcards):
            files = {}
            for key, source in self.sources(role)(wildcards).items():
                if source.url:
                    notes = self.rules.fetch_source.output.notes.format(**wildcards, role=role)
                    files |= {key: source.file, "notes": notes}
                # Snakemake would take braces for a wildcard. The checksum still tracks such a file.
                elif "{" not in source.file:
                    # Ancient, as its checksum says whether it has changed, and its time does not.
                    files[key] = ancient(source.file)
            return files

        return inputs

    # Inputs

    def where(self, key, pattern):
        """Return a function that gives a file of each dataset that sets a key.

        Like those below, it covers the wildcard's dataset or, without that wildcard, all of them.
        """
        return lambda wildcards: [
            file
            for name, dataset in self._datasets(wildcards).items()
            if getattr(dataset.entry, key)
            for file in dict.fromkeys(expand(pattern, dataset=name, method=dataset.teams))
        ]

    def fits(self, wildcards):
        """Return each batch of every team or, with the wildcard `method`, of that one's team."""
        files = []
        for name, dataset in self._datasets(wildcards).items():
            teams = list(dataset.teams)
            if method := wildcards.get("method"):
                teams = [team for team in teams if method in (team, *team.split("+"))]
            pattern, batches = self.rules.train_folds.output.fits, range(len(dataset.batches))
            files += expand(pattern, dataset=name, method=teams, batch=batches)
        return files

    def _datasets(self, wildcards):
        name = wildcards.get("dataset")
        return {name: self.dataset(wildcards)} if name else self.plan.datasets

    def features(self, wildcards):
        features = features_slug(self.team(wildcards).preparation)
        return self.rules.prepare_folds.output.features.format(**wildcards, features=features)

    def figures(self, wildcards):
        return [
            self.rules.draw_summary.output.part,
            *expand(self.rules.draw_dataset.output.part, dataset=self.plan.drawn),
            *self.where("tutorial", self.rules.draw_tutorial.output.part)(wildcards),
        ]

    def all_parts(self, wildcards):
        tables, models = self.rules.write_tables.output.part, self.rules.write_models.output.part
        return [tables, models, *self.figures(wildcards), self.rules.write_page.output.part]

    def parts_with_file(self, wildcards):
        """Return the parts that could hold a file of a version."""
        folder, rules = wildcards.file.partition("/")[0], self.rules
        if folder == "figures":
            return self.figures(wildcards)
        by_folder = dict.fromkeys(("tables", "timings.csv"), rules.write_tables)
        by_folder["models"] = rules.write_models
        return by_folder.get(folder, rules.write_page).output.part

    def is_published(self, wildcards):
        """Return whether `latest` is intact. It is no rule's output, so it has no stamp."""
        return is_published(Path(self.rules.publish_version.output.receipt), self.plan.output)

    def refuse_latest(self, wildcards):
        output, file = self.plan.output, wildcards.file
        stop(
            f"{output}/latest/{file} cannot be a rule's input or a target, as it may be out of "
            f"date. Use {output}/unpublished/{file}, which is built afresh when needed."
        )

    # Resources

    def _request(self, wildcards):
        if not wildcards.get("dataset"):
            return self.plan.request
        batch = wildcards.get("batch")
        request = self.dataset(wildcards).request(None if batch is None else int(batch))
        can_share = self.run.snakemake.joins_jobs_of("small")
        return request if can_share else replace(request, shares_submission=False)

    def group(self, wildcards):
        """Return the group of a job that is too small to be submitted alone, or else None."""
        return "small" if self._request(wildcards).shares_submission else None

    def threads(self, wildcards):
        return self._request(wildcards).threads

    def memory_mb(self, wildcards, attempt):
        return self._request(wildcards).memory_mb(attempt)

    def minutes(self, wildcards, attempt):
        return self._request(wildcards).minutes(attempt)
