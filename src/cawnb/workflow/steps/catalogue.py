"""The steps. Each is the function of its name in its module."""

from typing import NamedTuple


class Step(NamedTuple):
    """A step that `defers` passes a user's mistake on to `check_datasets` instead of failing."""

    module: str
    suffix: str = ""
    defers: bool = False
    # Its output is its source's bytes, which no change of code can alter.
    is_verbatim: bool = False
    is_sealed: bool = True


STEPS = {
    "fetch_source": Step("fetch", ".source", defers=True, is_verbatim=True),
    "label_dataset": Step("label", ".dataset", defers=True),
    "label_test": Step("label", ".dataset", defers=True),
    "split_folds": Step("split", ".splits", defers=True),
    "pick_tutorial_columns": Step("tutorial", ".dataset", defers=True),
    "check_datasets": Step("check", ".txt"),
    "weigh_words": Step("words", ".words"),
    "prepare_folds": Step("prepare", ".prepared"),
    "train_folds": Step("train"),
    "predict_test": Step("train", ".fits"),
    "score_dataset": Step("score", ".result"),
    "write_tables": Step("tables"),
    "write_models": Step("models"),
    "draw_datasets": Step("draw"),
    "draw_summary": Step("draw"),
    "write_page": Step("page"),
    "draw_tutorial": Step("tutorial"),
    "publish_version": Step("publish", ".json"),
    "gather_part": Step("publish", is_sealed=False),
}
