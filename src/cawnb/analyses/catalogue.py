"""The list of analyses, and the scoring of a study with all of them."""

from dataclasses import replace

from cawnb.analyses.analysis import Analysis, DatasetResult
from cawnb.analyses.cards import Cards
from cawnb.analyses.claims import Claims
from cawnb.analyses.drivers import Drivers
from cawnb.analyses.gaps import Gaps
from cawnb.analyses.holdout import Holdout
from cawnb.analyses.horizon import CumulativeRisk
from cawnb.analyses.incumbent import AgainstIncumbent
from cawnb.analyses.named_folds import NamedFolds
from cawnb.analyses.robustness import Robustness
from cawnb.analyses.subgroups import Subgroups
from cawnb.analyses.trust import Trust
from cawnb.notes import SEVERITIES
from cawnb.study.fitted import FittedStudy
from cawnb.study.scoring import score_methods
from cawnb.study.selection import answer_of

# In the order of their notes, and of their sections on the page.
ANALYSES: list[type[Analysis]] = [
    Gaps,
    Holdout,
    AgainstIncumbent,
    Robustness,
    Trust,
    CumulativeRisk,
    NamedFolds,
    Cards,
    Drivers,
    Subgroups,
    Claims,
]


def analyse(study: FittedStudy) -> DatasetResult:
    """Score the methods, choose the answer, and run each analysis that applies."""
    scores = score_methods(study)
    result = DatasetResult(**vars(scores), answer=answer_of(scores, study))
    analyses = [found for kind in ANALYSES if (found := kind.of(study, result))]
    notes = dict.fromkeys([*scores.notes, *(note for each in analyses for note in each.notes())])
    by_severity = sorted(notes, key=lambda note: SEVERITIES.index(note.severity))
    return replace(result, analyses=analyses, notes=by_severity)
