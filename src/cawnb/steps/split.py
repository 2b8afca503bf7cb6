import numpy as np

from cawnb.data.dataset import Dataset
from cawnb.data.sample import Sample
from cawnb.errors import InputError, counted
from cawnb.prepare.folds import assign_folds, most_folds
from cawnb.prepare.seeds import derive_seed
from cawnb.storage import atomic


def split_folds(dataset: str, name: str, folds: int, repeats: int, seed: int, output: str) -> None:
    data = Dataset.load(dataset)
    if data.fold is None:
        _require_enough(data.sample, folds)
        seeds = [derive_seed(seed, name, repeat) for repeat in range(repeats)]
        assignments = np.array([assign_folds(data.sample, folds, own) for own in seeds])
    else:
        _require_groups_whole(data.sample, data.fold)
        assignments = data.fold[None]
    key = "group" if data.fold is None else "fold"
    for assignment in assignments:
        if any(np.ptp(assignment[side]) == 0 for side in (data.sample.label, ~data.sample.label)):
            raise InputError(
                f"`{key}` puts a whole class in one fold, which leaves none of it to train on. "
                "Spread each class over two folds or more."
            )
    with atomic(output) as partial:
        np.save(partial, assignments)


def _require_enough(sample: Sample, folds: int) -> None:
    most = most_folds(sample)
    if most < folds:
        found = counted(most, "row" if sample.group is None else "group")
        remedy = f"Set `cv.folds` to {most} or fewer." if most > 1 else "At least 2 are needed."
        raise InputError(f"the rarer class has {found}, too few for {folds} folds. {remedy}")


def _require_groups_whole(sample: Sample, fold: np.ndarray) -> None:
    if sample.group is not None:
        fold_of = np.zeros(sample.group.max() + 1, fold.dtype)
        fold_of[sample.group] = fold
        divided = len(np.unique(sample.group[fold_of[sample.group] != fold]))
        if divided:
            raise InputError(
                f"`fold` divides {counted(divided, 'group')} between folds. "
                "Give all the rows of a group one fold, or remove one of the two keys."
            )
