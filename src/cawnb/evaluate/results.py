"""What the evaluation of one dataset hands to the tables and figures."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cawnb.data.dataset import Description
from cawnb.models.methods import Variant
from cawnb.models.training import Balance
from cawnb.storage import read_json, write_json


class Setting(NamedTuple):
    """A method at one λ and one threshold."""

    method: str
    balance: Balance
    threshold: float
    headline: bool


class Estimate(NamedTuple):
    value: float
    sd: float


@dataclass(frozen=True)
class Summary:
    setting: Setting
    metrics: dict[str, Estimate]

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> "Summary":
        metrics = {name: Estimate(*numbers) for name, numbers in stored["metrics"].items()}
        return cls(Setting(*stored["setting"]), metrics)


@dataclass(frozen=True)
class DatasetFacts:
    attributes: list[str]
    missing: int
    positives: int
    negatives: int

    @property
    def rows(self) -> int:
        return self.positives + self.negatives

    @property
    def imbalance_ratio(self) -> float:
        return self.negatives / self.positives


@dataclass(frozen=True)
class DatasetResult:
    """`weights` maps a method to its mean W at the headline λ: a row for each class."""

    name: str
    facts: DatasetFacts
    description: Description
    variants: list[Variant]
    thresholds: list[float]
    summaries: list[Summary]
    holdout: list[Summary]
    weights: dict[str, list[list[float]]]
    notes: list[str]

    def of(self, method: str) -> list[Summary]:
        return [summary for summary in self.summaries if summary.setting.method == method]

    def headline(self, method: str) -> Summary:
        return next(summary for summary in self.of(method) if summary.setting.headline)

    def along_lambda(self, method: str) -> list[Summary]:
        return [
            summary
            for summary in self.of(method)
            if isinstance(summary.setting.balance, float) and summary.setting.threshold == 0.5
        ]

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "DatasetResult":
        stored = read_json(path)
        rebuilt = {
            "facts": DatasetFacts(**stored["facts"]),
            "description": Description.restore(stored["description"]),
            "variants": [Variant(**variant) for variant in stored["variants"]],
            **{key: list(map(Summary.restore, stored[key])) for key in ("summaries", "holdout")},
        }
        return cls(**stored | rebuilt)
