"""Lay out every job of a run."""

from dataclasses import asdict, dataclass
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any

from cawnb.config.classifiers import classifier_version
from cawnb.config.schema import Config, Tutorial
from cawnb.storage import digest, is_model_file
from cawnb.study.training.trainer import Trainer
from cawnb.workflow.sizing import (
    ASSUMED_DOWNLOAD_BYTES,
    AUTO_MARGIN,
    Request,
    batches,
    drawing_batches,
    planned,
)
from cawnb.workflow.sources import Source
from cawnb.workflow.stage import Stage, flattened, package_versions, version_of
from cawnb.workflow.steps.catalogue import STEPS
from cawnb.workflow.steps.dependencies import package_hash


@dataclass(frozen=True)
class DatasetFiles:
    sources: dict[str, str]
    dataset: str
    folds: str
    fits: list[list[str]]
    scores: str
    test: list[str]
    test_fits: list[str]


def _size(source: Source) -> int:
    size = ASSUMED_DOWNLOAD_BYTES if source.size is None else source.size
    return size + (_size(source.test) if source.test else 0)


def work_folder(config: Config) -> str:
    """Relative where it can be, which keeps Snakemake's messages short."""
    work = Path(config.output, ".work")
    return str(work.relative_to(Path.cwd()) if work.is_relative_to(Path.cwd()) else work)


class Plan:
    """`stages` holds each rule's jobs, `parts` each target's inputs, and `receipt` the end."""

    def __init__(self, config: Config, sources: dict[str, Source]):
        self.config = config
        self.work = work_folder(config)
        self.stages = {step: Stage(step, self.work) for step in STEPS}
        variants = [entry.variant for entry in config.methods]
        needs = {v.name: v.kind.needs for v in variants if v.kind.needs}
        self._peers = {needed: version_of(needed) for needed in sorted(needs.values())}
        self._outside_code = {name: [self._peers[needed]] for name, needed in needs.items()} | {
            e.name: classifier_version(e.estimator) for e in config.methods if e.estimator
        }
        self._to_check: list[str] = []
        self._unverified: dict[str, str] = {}
        self._parts: list[str] = []
        # The dataset of each job that has only one.
        self.dataset_of: dict[str, str] = {}
        files = {}
        for name, source in sources.items():
            before = [len(stage.jobs) for stage in self.stages.values()]
            files[name] = self._add_dataset(name, source)
            for stage, count in zip(self.stages.values(), before, strict=True):
                added = islice(reversed(stage.jobs), len(stage.jobs) - count)
                self.dataset_of.update(dict.fromkeys(added, name))
        # One fixed name, so that adding a dataset changes no input of the other datasets' jobs.
        self.checked = self.stages["check_datasets"].add(
            "all datasets", {"stages": self._to_check}, {"unverified": self._unverified}, name="all"
        )
        self.receipt = self._add_version(files, list(map(_size, sources.values())))

    def outputs(self) -> dict[str, list[str]]:
        """Every job's output, with its inputs, which come before it."""
        return {
            stage.output.replace("{job}", name): flattened(job.inputs)
            for step, stage in self.stages.items()
            for name, job in stage.jobs.items()
            if STEPS[step].is_sealed
        }

    def _add_dataset(self, name: str, source: Source) -> DatasetFiles:
        config, entry, stages = self.config, self.config.datasets[name], self.stages
        sources = {name: self._add_fetch(name, source, entry.member)}
        one_pass = Request(_size(source))
        model = [self._add_fetch(name, source.model, None)] if source.model else []
        sources |= {f"{name} (incumbent)": file for file in model}
        read = {"source": sources[name], "model": model}
        dataset = self._add_label("label_dataset", name, source, read, one_pass)
        splitting = {"cv": config.cv.model_dump(exclude={"folds_per_job"}), "seed": config.seed}
        folds = stages["split_folds"].add(
            name, {"dataset": dataset}, splitting | {"name": name}, request=one_pass
        )
        self._to_check.append(folds)
        data = {"dataset": dataset, "folds": folds}
        design = config.design_of(name)
        trainers = [design.trainer(variant) for variant in design.variants]
        every_fold = Request(one_pass.size, planned(config.cv)[1])
        words = (
            [stages["weigh_words"].add(name, data, {}, request=every_fold)] if entry.text else []
        )
        fits = [self._add_fits(trainer, data, words, source) for trainer in trainers]
        scored: dict[str, Any] = data | {"fits": fits, "test": [], "test_fits": []}
        if source.test:
            fetched = sources[f"{name} (test)"] = self._add_fetch(name, source.test, None)
            read = {"source": fetched, "model": model, "dataset": dataset}
            scored |= self._add_test(name, source.test, read, trainers, fits, one_pass)
        scoring = {"design": asdict(design)}
        scores = stages["score_dataset"].add(name, scored, scoring, request=every_fold)
        if entry.tutorial:
            self._add_tutorial(name, dataset, entry.tutorial, one_pass)
        return DatasetFiles(
            sources, dataset, folds, fits, scores, scored["test"], scored["test_fits"]
        )

    def _add_test(
        self,
        name: str,
        source: Source,
        read: dict[str, Any],
        trainers: list[Trainer],
        fits: list[list[str]],
        request: Request,
    ) -> dict[str, list[str]]:
        test = self._add_label("label_test", name, source, read, request)
        predicted = [
            self.stages["predict_test"].add(
                f"{name}, {trainer.variant.name}",
                {
                    "dataset": read["dataset"],
                    "test": test,
                    "final": own[-1:] if trainer.variant.kind.family else [],
                },
                {"trainer": asdict(trainer)},
                request=request,
                also=self._outside_code.get(trainer.variant.name),
            )
            for trainer, own in zip(trainers, fits, strict=True)
        ]
        return {"test": [test], "test_fits": predicted}

    def _add_label(
        self, step: str, name: str, source: Source, inputs: dict[str, Any], request: Request
    ) -> str:
        entry, limits = self.config.datasets[name], self.config.limits.model_dump()
        places = {"location": source.location, "model_location": entry.model_in_use}
        labelled = self.stages[step].add(
            name,
            inputs,
            {"options": entry.reading},
            places | {"limits": limits},
            request=request,
            # The results call the incumbent by its file's name.
            also=entry.model_in_use and Path(entry.model_in_use).name,
        )
        self._to_check += inputs["model"]
        self._check(source, inputs["source"], labelled)
        return labelled

    def _check(self, source: Source, fetched: str, labelled: str) -> None:
        self._to_check += [fetched, labelled]
        if source.sha256 is None:
            self._unverified[labelled] = fetched

    def _add_fetch(self, name: str, source: Source, member: str | None) -> str:
        place = {"location": source.location}
        content = {"is_url": source.is_url, "sha256": source.sha256, "member": member}
        return self.stages["fetch_source"].add(
            name, {}, content | (place if source.is_url else {}), place
        )

    def _add_tutorial(self, name: str, dataset: str, tutorial: Tutorial, request: Request) -> None:
        columns = {"columns": tutorial.columns}
        picked = self.stages["pick_tutorial_columns"].add(
            name, {"dataset": dataset}, columns, request=request
        )
        fitting = {"name": name, "times": tutorial.times, "seed": self.config.seed}
        self._to_check.append(picked)
        self._parts.append(
            self.stages["draw_tutorial"].add(name, {"dataset": picked}, fitting, request=request)
        )

    def _add_fits(
        self, trainer: Trainer, data: dict, words: list[str], source: Source
    ) -> list[str]:
        name, variant = trainer.dataset, trainer.variant
        preparation = variant.learner.preparation
        cv, entry = self.config.cv, self.config.datasets[name]
        if entry.fold is not None or entry.time is not None:
            cv = cv.model_copy(update={"repeats": 1})
        outputs = []
        for start, stop in batches(cv, _size(source)):
            is_auto = "auto" in (cv.folds, cv.repeats)
            request = Request(_size(source), (stop - start) * (AUTO_MARGIN if is_auto else 1))
            batch = {"batch": [start, stop, prod(planned(cv))]}
            span = f"batch {start}" if is_auto else f"folds {start}-{stop - 1}"
            prepared = self.stages["prepare_folds"].add(
                f"{name}, {type(preparation).__name__.lower()}, {span}",
                data | {"words": words},
                batch,
                {"variant": asdict(variant)},
                request=request,
                # Methods with the same preparation share this job.
                also=repr(preparation),
            )
            subject = f"{name}, {variant.name}, {span}"
            inputs = data | {"prepared": prepared}
            outputs.append(
                self.stages["train_folds"].add(
                    subject,
                    inputs,
                    {"trainer": asdict(trainer)} | batch,
                    request=request,
                    also=self._outside_code.get(variant.name),
                )
            )
        return outputs

    def _add_version(self, files: dict[str, DatasetFiles], sizes: list[int]) -> str:
        name, every = self.config.name, files.values()
        scores = {"scores": [dataset.scores for dataset in every]}
        predictions = {
            "datasets": [dataset.dataset for dataset in every],
            "folds": [dataset.folds for dataset in every],
            "fits": [dataset.fits for dataset in every],
            "tests": [dataset.test for dataset in every],
            "test_fits": [dataset.test_fits for dataset in every],
        }
        request = Request(max(sizes), planned(self.config.cv)[1] * -(-sum(sizes) // max(*sizes, 1)))
        tables = self.stages["write_tables"].add(name, scores | predictions, {}, request=request)
        for batch in drawing_batches(list(files)):
            drawn = {"scores": [files[dataset].scores for dataset in batch]}
            self._parts.append(self.stages["draw_datasets"].add(batch[0], drawn, {}))
        figures = self.stages["draw_summary"].add(name, scores, {})
        packages = package_versions() | self._peers
        sources = {label: path for dataset in every for label, path in dataset.sources.items()}
        provenance = {
            "Seed": self.config.seed,
            "Packages": ", ".join(f"{package} {version}" for package, version in packages.items()),
        }
        shown = scores | {"figures": figures, "sources": sources}
        page = self.stages["write_page"].add(name, shown, {"name": name, "provenance": provenance})
        finals = {
            "finals": [[fits[-1] for fits in dataset.fits] for dataset in every],
            "sources": sources,
        }
        models = self.stages["write_models"].add(
            name, scores | finals, {"seed": self.config.seed, "packages": packages}
        )
        self.parts = {
            "tables": [tables, figures],
            "figures": [figures, *self._parts],
            "models": [models],
        }
        for part, folders in self.parts.items():
            place = {"part": part, "output": str(Path(self.work).with_name("unpublished"))}
            self.stages["gather_part"].add(part, {"folders": folders}, place, name=part)
        parts = [tables, models, figures, page, *self._parts]
        identity = digest(_settings(self.config), package_hash(), packages, self._outside_code)
        return self.stages["publish_version"].add(
            name,
            {"parts": parts, "sources": sources, "folds": {k: v.folds for k, v in files.items()}},
            {"identity": identity, "packages": packages},
            {"config": self.config.as_written(), "intermediates": list(self.outputs())},
        )


def _settings(config: Config) -> dict:
    """The config without what cannot change a result: where files lie, and the batching."""
    settings = config.as_written()
    del settings["output"], settings["limits"], settings["cv"]["folds_per_job"]
    for entry in settings["datasets"].values():
        entry.pop("path", None)
        entry.pop("test", None)
        if is_model_file(entry.get("incumbent")):
            entry["incumbent"] = Path(entry["incumbent"]).name
    return settings
