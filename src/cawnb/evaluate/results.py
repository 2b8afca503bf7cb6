"""What the evaluation of one dataset hands to the tables and figures."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from cawnb.data.dataset import ColumnRole, Description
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
        roles = [ColumnRole(**role) for role in stored["description"]["roles"]]
        summaries = [
            Summary(Setting(*s["setting"]), {k: Estimate(*e) for k, e in s["metrics"].items()})
            for s in stored["summaries"]
        ]
        rebuilt = {
            "facts": DatasetFacts(**stored["facts"]),
            "description": Description(**stored["description"] | {"roles": roles}),
            "variants": [Variant(**variant) for variant in stored["variants"]],
            "summaries": summaries,
        }
        return cls(**stored | rebuilt)
