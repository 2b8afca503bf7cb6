"""The answer for one dataset, in plain words."""

from cawnb.errors import listing
from cawnb.evaluate.results import DatasetResult
from cawnb.models.methods import Variant
from cawnb.report.paper_tables import percent


def count_text(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def best_variant(result: DatasetResult) -> Variant:
    """By F1, among the methods that learned something. A tie goes to the one listed first."""

    def merit(variant: Variant) -> tuple[bool, float]:
        f1 = result.headline(variant.name).metrics["f1"].value
        return result.has_learned(variant.name), round(f1, 10)

    return max(result.variants, key=merit)


def _setting_text(result: DatasetResult, variant: Variant) -> str:
    balance = result.headline(variant.name).setting.balance
    if balance != "auto":
        return "" if balance is None else f" at λ = {balance:g}"
    chosen = result.chosen[variant.name]
    usual, folds = chosen.most_common(1)[0]
    return f", with λ chosen in each fold ({usual:g} in {folds} of {chosen.total()})"


def answer(result: DatasetResult) -> list[str]:
    """The first sentence is the verdict."""
    best = best_variant(result)
    summary = result.headline(best.name)
    if not result.has_learned(best.name):
        return [
            "Nothing was learned.",
            "No method's 95% interval for ROC AUC lies above 0.5, which is chance. Any gain in "
            "recall or F1 comes from calling more rows positive, and no claim holds.",
        ]
    f1, recall, precision = (summary.metrics[name] for name in ("f1", "recall", "precision"))
    tp, fp, fn, tn = summary.counts
    sentences = [
        f"{best.title} has the best F1{_setting_text(result, best)}: {percent(f1.value)}% "
        f"(95% interval {percent(f1.low)} to {percent(f1.high)}).",
        f"It catches {tp:,.0f} of the {tp + fn:,.0f} positives ({percent(recall.value)}%), at a "
        f"cost of {fp:,.0f} false alarms among {fp + tn:,.0f} negatives."
        + f" {percent(precision.value)}% of its alarms are right."
        * (tp + fp > 0),
    ]
    titles = {variant.name: variant.title for variant in result.variants}
    alike: list[str] = []
    behind: list[str] = []
    for pair in result.comparisons:
        if pair.metric == "f1" and best.name in (pair.method, pair.baseline):
            other = pair.baseline if pair.method == best.name else pair.method
            is_lower = result.headline(other).metrics["f1"].value < f1.value
            (behind if pair.p_value < 0.05 and is_lower else alike).append(titles[other])
    if alike and not behind:
        sentences.append("No other method can be told apart from it.")
    elif alike:
        sentences.append(f"These cannot be told apart from it: {listing(alike, 30)}.")
    if behind:
        sentences.append(f"It is clearly ahead of: {listing(behind, 30)}.")
    return sentences
