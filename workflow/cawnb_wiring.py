"""The functions from a job's wildcards to its inputs, settings and resources.

They are methods, in a module of their own, because an included Snakefile shares its names with the
user's. A variable of theirs could otherwise replace one, and Snakemake would hide the error.
"""

from dataclasses import asdict, replace
from pathlib import Path

from snakemake.io import ancient, expand

from cawnb.errors import suggestion
from cawnb.workflow.launch import stop
from cawnb.workflow.plan import features_slug, shortened, slug
from cawnb.workflow.publish import is_published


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

    def dataset(self, wildcards):
        return _named("dataset", wildcards.dataset, self.plan.datasets)

    def entry(self, wildcards):
        return self.plan.config.datasets[self.dataset_name(wildcards)]

    def team(self, wildcards):
        """Return the methods that one job trains: usually one, or the card and its teacher."""
        return _named("method", wildcards.method, self.dataset(wildcards).teams)

    def datasets_with(self, key):
        entries = self.plan.config.datasets
        return [
            name
            for name, planned in self.plan.datasets.items()
            if getattr(entries[planned.name], key)
        ]

    # Reading

    def dataset_name(self, wildcards):
        return self.dataset(wildcards).name

    def download_settings(self, wildcards):
        source = self.dataset(wildcards).sources[wildcards.role]
        member = self.entry(wildcards).member if wildcards.role == "data" else None
        name = self.dataset_name(wildcards)
        return {"name": name, "url": source.location, "sha256": source.sha256, "member": member}

    def is_download_usable(self, wildcards):
        """Return whether a download has a checksum or could be read. If not, it may be cut off."""
        reader = self.rules.label_dataset if wildcards.role == "data" else self.rules.label_test
        was_read = Path(reader.output.dataset.format(dataset=wildcards.dataset)).exists()
        return was_read or self.download_settings(wildcards)["sha256"] is not None

    def _sources(self, wildcards, role):
        """Return the table and any incumbent's model, each with the checksum that it must have."""
        name, sources, planned = self.dataset_name(wildcards), self.dataset(wildcards).sources, {}
        for key, title, source in (
            ("table", name if role == "data" else f"{name} (test)", sources[role]),
            ("model", f"{name} (incumbent)", sources.get("incumbent")),
        ):
            if source and source.is_url:
                file = self.rules.fetch_source.output.table.format(**wildcards, role=role)
                planned[key] = {"title": title, "file": str(file), "sha256": None}
            elif source:
                file = shortened(source.location)
                planned[key] = {"title": title, "file": str(file), "sha256": source.sha256}
        return planned

    def _source_inputs(self, wildcards, role):
        inputs = {}
        for key, source in self._sources(wildcards, role).items():
            if source["sha256"] is None:
                notes = self.rules.fetch_source.output.notes.format(**wildcards, role=role)
                inputs |= {key: source["file"], "notes": notes}
            # Snakemake would take braces for a wildcard. The checksum still tracks such a file.
            elif "{" not in source["file"]:
                # Ancient, because its checksum says whether it has changed, and its time does not.
                inputs[key] = ancient(source["file"])
        return inputs

    def _reading_settings(self, wildcards, role):
        source, entry = self.dataset(wildcards).sources[role], self.entry(wildcards)
        return {
            "name": self.dataset_name(wildcards),
            "url": source.location if source.is_url else None,
            "reading": entry.reading,
            "sources": self._sources(wildcards, role),
        }

    def table_inputs(self, wildcards):
        return self._source_inputs(wildcards, "data")

    def table_settings(self, wildcards):
        return self._reading_settings(wildcards, "data")

    def test_inputs(self, wildcards):
        return self._source_inputs(wildcards, "test")

    def test_settings(self, wildcards):
        return self._reading_settings(wildcards, "test")

    def tutorial(self, wildcards):
        return self.entry(wildcards).tutorial.model_dump()

    # Training

    def words(self, wildcards):
        words = self.rules.weigh_words.output.words.format(dataset=wildcards.dataset)
        return words if self.entry(wildcards).text else []

    def preparation(self, wildcards):
        return _named("features", wildcards.features, self.dataset(wildcards).preparations)

    def features_for_method(self, wildcards):
        features = features_slug(self.team(wildcards).preparation)
        return self.rules.prepare_folds.output.features.format(**wildcards, features=features)

    def batch(self, wildcards):
        return self.dataset(wildcards).batches[int(wildcards.batch)]

    def training_settings(self, wildcards):
        return self.plan.training(self.team(wildcards))

    def _batches(self, dataset, method):
        batches = range(len(self.plan.datasets[dataset].batches))
        fits = self.rules.train_folds.output.fits
        return expand(fits, dataset=dataset, method=method, batch=batches)

    def last_batch(self, wildcards):
        return self._batches(wildcards.dataset, wildcards.method)[-1]

    # Scoring

    def design(self, wildcards):
        return asdict(self.dataset(wildcards).design)

    def _test(self, dataset):
        has_test = "test" in self.plan.datasets[dataset].sources
        return self.rules.label_test.output.dataset.format(dataset=dataset) if has_test else []

    def test(self, wildcards):
        return self._test(wildcards.dataset)

    def _method_files(self, dataset):
        """Return, for each method in the config's order, its team's files and its place there."""
        files, planned = {}, self.plan.datasets[dataset]
        for method, team in planned.teams.items():
            holdout = self.rules.predict_test.output.fits.format(dataset=dataset, method=method)
            shared = {"batches": self._batches(dataset, method)}
            shared["holdout"] = holdout if self._test(dataset) else None
            files |= {name: shared | {"member": place} for place, name in enumerate(team.names)}
        return [files[variant.name] for variant in planned.design.variants]

    def method_files(self, wildcards):
        return self._method_files(wildcards.dataset)

    def fits(self, wildcards):
        """Return every fit of the wildcard's dataset or, without that wildcard, of all."""
        datasets = [wildcards.dataset] if wildcards.get("dataset") else self.plan.datasets
        every = (paths for dataset in datasets for paths in self._method_files(dataset))
        files = (file for paths in every for file in [*paths["batches"], paths["holdout"]] if file)
        return list(dict.fromkeys(files))

    def one_method(self, wildcards):
        """Return the design with just the wildcard's method, and that method's files."""
        design = self.dataset(wildcards).design
        places = {slug(variant.name): place for place, variant in enumerate(design.variants)}
        place = _named("method", wildcards.method, places)
        return {
            "design": asdict(replace(design, variants=[design.variants[place]])),
            "files": self.method_files(wildcards)[place] | {"holdout": None},
        }

    def fits_of_one_method(self, wildcards):
        return self.one_method(wildcards)["files"]["batches"]

    # Reporting

    def dataset_files(self, wildcards):
        return [
            {
                "dataset": self.rules.label_dataset.output.dataset.format(dataset=dataset),
                "splits": self.rules.split_folds.output.splits.format(dataset=dataset),
                "test": self._test(dataset),
                "methods": self._method_files(dataset),
            }
            for dataset in self.plan.datasets
        ]

    def checksums(self, wildcards):
        tables = expand(self.rules.label_dataset.output.checksums, dataset=self.plan.datasets)
        tests = expand(self.rules.label_test.output.checksums, dataset=self.datasets_with("test"))
        return tables + tests

    def figures(self, wildcards):
        return [
            self.rules.draw_summary.output.part,
            *expand(self.rules.draw_dataset.output.part, dataset=self.plan.datasets),
            *expand(self.rules.draw_tutorial.output.part, dataset=self.datasets_with("tutorial")),
        ]

    def parts_with_file(self, wildcards):
        """Return the parts that could hold a file of a version."""
        folder, rules = wildcards.file.partition("/")[0], self.rules
        if folder == "figures":
            return self.figures(wildcards)
        by_folder = {"tables": rules.write_tables, "models": rules.write_models}
        return [by_folder.get(folder, rules.write_page).output.part]

    def page_settings(self, wildcards):
        plan = self.plan
        origins = {dataset.name: dataset.origin for dataset in plan.datasets.values()}
        settings = {"name": plan.config.name, "origins": origins, "code": plan.code}
        # The identity stands for the list of figures.
        return settings | {"identity": plan.identity}

    def publishing_settings(self, wildcards):
        plan = self.plan
        settings = {"config": plan.config.as_written(), "identity": plan.identity}
        return settings | {"code": plan.code, "packages": plan.packages}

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
        return self.dataset(wildcards).request(None if batch is None else int(batch))

    def threads(self, wildcards):
        return self._request(wildcards).threads

    def memory_mb(self, wildcards, attempt):
        return self._request(wildcards).memory_mb(attempt)

    def minutes(self, wildcards, attempt):
        return self._request(wildcards).minutes(attempt)
