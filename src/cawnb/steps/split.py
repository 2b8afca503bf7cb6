import numpy as np

from cawnb.data.dataset import Dataset
from cawnb.errors import InputError
from cawnb.prepare.folds import assign_folds, most_folds
from cawnb.prepare.seeds import derive_seed
from cawnb.storage import atomic


def split_folds(dataset: str, name: str, folds: int, repeats: int, seed: int, output: str) -> None:
    sample = Dataset.load(dataset).sample
    most = most_folds(sample)
    if most < folds:
        remedy = f"Set `cv.folds` to {most} or fewer." if most > 1 else "At least 2 are needed."
        raise InputError(f"the rarer class has {most} rows, too few for {folds} folds. {remedy}")
    seeds = [derive_seed(seed, name, repeat) for repeat in range(repeats)]
    with atomic(output) as partial:
        np.save(partial, np.array([assign_folds(sample, folds, own) for own in seeds]))
