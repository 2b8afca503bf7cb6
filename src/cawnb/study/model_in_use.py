"""A model file as the incumbent."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cawnb.errors import InputError
from cawnb.model.final import SavedModel
from cawnb.notes import warning
from cawnb.persistence.model_file import read_model
from cawnb.table.dataset import Incumbent
from cawnb.table.formats.folder import source_checksum
from cawnb.table.formats.table import RawTable
from cawnb.table.incumbent import InUse
from cawnb.table.new_data import NewData
from cawnb.table.options import ReadingOptions
from cawnb.table.rows import Rows
from cawnb.table.sample import Columns


def has_seen(saved: SavedModel, columns: Columns) -> bool | None:
    """Return whether the model was trained on some of these rows, or None if it cannot tell."""
    if training_references := saved.final.references():
        # A table too coarse for a fingerprint can still be recognised by having training's counts.
        ones = np.ones(len(columns[0].values))
        same_counts = [
            training_references[-1].distributions[j].count(columns[j], ones).tolist()
            == training_references[-1].distributions[j].counts
            for j, attribute in saved.schema.used.items()
            if attribute.kind != "text"
        ]
        if same_counts and all(same_counts):
            return True
    fingerprint = saved.final.profile and saved.final.profile.fingerprint
    return fingerprint.overlaps(columns) if fingerprint else None


@dataclass(frozen=True)
class ModelInUse:
    """A saved model that scores the rows of `source`, and warns if it was trained on them."""

    saved: SavedModel
    path: str
    source: Path | RawTable

    def __call__(self, rows: Rows, options: ReadingOptions) -> InUse:
        try:
            new = NewData(self.saved.schema, rows.table, options)
            columns = new.columns(rows)
        except InputError as problem:
            raise InputError(f"for the model {self.path}, {problem}") from None
        name = Path(self.path).name
        notes = [note.concerning("incumbent") for note in new.reader.notes()]
        seen = self._is_training_file() or has_seen(self.saved, columns)
        if seen:
            notes.append(warning("model_has_seen_rows", model=name))
        elif seen is None:
            notes.append(warning("model_may_have_seen_rows", model=name))
        incumbent = Incumbent(name, "model", has_seen_rows=bool(seen))
        log_odds = self.saved.final.log_odds(columns)
        return InUse(incumbent, log_odds, notes)

    def _is_training_file(self) -> bool:
        sha256 = self.saved.provenance.get("data_sha256")
        return isinstance(self.source, Path) and source_checksum(self.source) == sha256


def load_model_in_use(
    model: str | None, source: Path | RawTable, shown_as: str | None = None
) -> ModelInUse | None:
    """Load the model, if any, to score `source` with. `shown_as` is its path in messages."""
    return ModelInUse(read_model(model, shown_as), shown_as or model, source) if model else None
