"""Lay out every job of a run."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

from cawnb.config.schema import Config, DatasetEntry
from cawnb.data.options import ReadingOptions
from cawnb.models.methods import Variant
from cawnb.plan.sizing import batches
from cawnb.plan.sources import Source
from cawnb.plan.stage import Stage, version_of
from cawnb.steps.catalogue import STEPS, source_hash
from cawnb.storage import digest


@dataclass(frozen=True)
class DatasetFiles:
    source: str
    dataset: str
    folds: str
    fits: list[list[str]]
    scores: str


def reading_options(entry: DatasetEntry) -> dict:
    return entry.model_dump(include={field.name for field in fields(ReadingOptions)})


def work_folder(config: Config) -> str:
    """Relative where it can be, which keeps Snakemake's messages short."""
    work = Path(config.output, ".work")
    return str(work.relative_to(Path.cwd()) if work.is_relative_to(Path.cwd()) else work)


class Plan:
    """`stages` holds each rule's jobs, and `receipt` is the run's final output."""

    def __init__(self, config: Config, sources: dict[str, Source]):
        self.config = config
        self.work = work_folder(config)
        self.stages = {step: Stage(step, self.work) for step in STEPS}
        self._variants = [entry.variant for entry in config.methods]
        self._to_check: list[str] = []
        self._parts: list[str] = []
        files = {name: self._add_dataset(name, source) for name, source in sources.items()}
        # One fixed name, so that adding a dataset changes no input of the other datasets' jobs.
        self.checked = self.stages["check_datasets"].add(
            "all datasets", {"stages": self._to_check}, {}, name="all"
        )
        self.receipt = self._add_version(files)

    def _add_dataset(self, name: str, source: Source) -> DatasetFiles:
        config, entry, stages = self.config, self.config.datasets[name], self.stages
        place = {"location": source.location}
        content = {"is_url": source.is_url, "sha256": source.sha256, "member": entry.member}
        fetched = stages["fetch_source"].add(
            name, {}, content | (place if source.is_url else {}), place
        )
        options = {"options": reading_options(entry)}
        dataset = stages["label_dataset"].add(name, {"source": fetched}, options, place)
        splitting = config.cv.model_dump(exclude={"folds_per_job"})
        folds = stages["split_folds"].add(
            name, {"dataset": dataset}, splitting | {"name": name, "seed": config.seed}
        )
        self._to_check += [fetched, dataset, folds]
        data = {"dataset": dataset, "folds": folds}
        fits = [self._add_fits(name, variant, data, source) for variant in self._variants]
        scoring = {
            "name": name,
            "variants": [asdict(variant) for variant in self._variants],
            "grid": config.lambdas,
            "headline": entry.balance,
            "thresholds": config.thresholds,
        }
        scores = stages["score_dataset"].add(name, data | {"fits": fits}, scoring)
        self._parts.append(stages["draw_dataset"].add(name, {"scores": scores}, {}))
        if entry.tutorial:
            columns = {"columns": entry.tutorial.columns}
            picked = stages["pick_tutorial_columns"].add(name, {"dataset": dataset}, columns)
            fitting = {"name": name, "times": entry.tutorial.times, "seed": config.seed}
            self._to_check.append(picked)
            self._parts.append(stages["draw_tutorial"].add(name, {"dataset": picked}, fitting))
        return DatasetFiles(fetched, dataset, folds, fits, scores)

    def _add_fits(self, name: str, variant: Variant, data: dict, source: Source) -> list[str]:
        config, preparation = self.config, variant.learner.preparation
        kind = type(preparation).__name__
        preparing = {"kind": kind, "settings": vars(preparation)}
        has_lambda = variant.kind.has_lambda
        training = {
            "name": name,
            "variant": asdict(variant),
            "grid": config.lambdas if has_lambda else [],
            "headline": config.datasets[name].balance if has_lambda else None,
            "seed": config.seed,
        }
        outputs = []
        for start, stop in batches(config.cv, source):
            batch, span = {"batch": [start, stop]}, f"folds {start}-{stop - 1}"
            prepared = self.stages["prepare_folds"].add(
                f"{name}, {kind.lower()}, {span}", data, preparing | batch
            )
            subject = f"{name}, {variant.name}, {span}"
            inputs = data | {"prepared": prepared}
            outputs.append(self.stages["train_folds"].add(subject, inputs, training | batch))
        return outputs

    def _add_version(self, files: dict[str, DatasetFiles]) -> str:
        name, every = self.config.name, files.values()
        scores = {"scores": [own.scores for own in every]}
        predictions = {
            "datasets": [own.dataset for own in every],
            "folds": [own.folds for own in every],
            "fits": [own.fits for own in every],
        }
        tables = self.stages["write_tables"].add(name, scores | predictions, {})
        parts = [tables, self.stages["draw_summary"].add(name, scores, {}), *self._parts]
        libraries = {library for step in STEPS.values() for library in step.libraries}
        packages = {n: version_of(n) for n in sorted({"cawnb", "snakemake", *libraries})}
        identity = digest(_settings(self.config), source_hash("."), packages)
        return self.stages["publish_version"].add(
            name,
            {"parts": parts, "sources": {name: own.source for name, own in files.items()}},
            {"identity": identity, "packages": packages},
            {"config": self.config.as_written()},
        )


def _settings(config: Config) -> dict:
    """The config without what cannot change a result: where files lie, and the batching."""
    settings = config.as_written()
    del settings["output"], settings["cv"]["folds_per_job"]
    for entry in settings["datasets"].values():
        entry.pop("path", None)
    return settings
