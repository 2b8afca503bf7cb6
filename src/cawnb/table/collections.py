"""Fetch a table from OpenML or from imbalanced-learn's collection, through their own libraries."""

from pathlib import Path
from typing import Any

from cawnb.errors import InputError
from cawnb.storage import atomic

IMBLEARN_NAMES = (
    *("ecoli", "optical_digits", "satimage", "pen_digits", "abalone", "sick_euthyroid"),
    *("spectrometer", "car_eval_34", "isolet", "us_crime", "yeast_ml8", "scene", "libras_move"),
    *("thyroid_sick", "coil_2000", "arrhythmia", "solar_flare_m0", "oil", "car_eval_4"),
    *("wine_quality", "letter_img", "yeast_me2", "webpage", "ozone_level", "mammography"),
    *("protein_homo", "abalone_19"),
)


def _from_openml(number: str, cache: Path) -> Any:
    from sklearn.datasets import fetch_openml

    fetched = fetch_openml(data_id=int(number), data_home=str(cache), as_frame=True)
    return fetched.frame[[*fetched.feature_names, *fetched.target_names]]


def _from_imblearn(name: str, cache: Path) -> Any:
    import pandas as pd
    from imblearn.datasets import fetch_datasets

    fetched = fetch_datasets(data_home=str(cache), filter_data=(name,))[name]
    return pd.DataFrame(fetched.data).add_prefix("x").assign(target=fetched.target)


def fetch_from_collection(address: str, output: str | Path, cache: Path) -> None:
    """Save the table at `openml:<id>` or `imblearn:<name>` as Parquet, with its target last.

    The library keeps its download in `cache`.
    """
    collection, _, name = address.partition(":")
    fetch = {"openml": _from_openml, "imblearn": _from_imblearn}[collection]
    try:
        frame = fetch(name, cache)
    except (OSError, ValueError) as error:
        raise InputError(
            f"`{collection}: {name}` could not be fetched: {str(error).rstrip('.')}. Check the "
            "network and that key, or download the table and give its `path`."
        ) from None
    with atomic(output) as partial:
        frame.to_parquet(partial, index=False)
