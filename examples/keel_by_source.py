"""Judge the results of benchmark.yaml over KEEL's source tables, and print them as Markdown.

Sets that were cut from one table, such as the 19 from ecoli, are not independent. So each source
counts once, with the mean of its sets.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from tabulate import tabulate

from cawnb.evaluate.intervals import holm

REFERENCE = "cawnb-cll"
SOURCE = re.compile(r"winequality-[a-z]+|[a-z]+")


def by_source(table: pd.DataFrame, columns: str, values: str) -> pd.DataFrame:
    """Return the mean of each source's sets, in points, with a column for each of `columns`."""
    sources = table["dataset"].map(lambda name: SOURCE.findall(name)[0])
    return 100 * table.pivot_table(values, sources, columns, "mean")


def mean_text(differences: pd.Series) -> str:
    low, high = stats.ttest_1samp(differences, 0).confidence_interval()
    return f"{differences.mean():+.1f} ({low:+.1f} to {high:+.1f})".replace("-", "−")


def claims_table(claims: pd.DataFrame) -> str:
    rows = []
    for method, own in claims.dropna(subset="dataset").groupby("method"):
        for claim, column in by_source(own, "claim", "estimate").items():
            estimates = column.dropna().round(8)
            signs = "/".join(str((np.sign(estimates) == sign).sum()) for sign in (1, 0, -1))
            p_value = f"{stats.wilcoxon(estimates).pvalue:.2g}"
            rows.append([method, claim, mean_text(estimates), signs, p_value])
    header = ["Method", "Claim", "Mean (95% interval)", "Above/at/below 0", "p"]
    return tabulate(rows, header, "pipe", disable_numparse=True)


def methods_table(scores: pd.DataFrame, metric: str, protocol: str) -> str:
    chosen = scores[(scores["metric"] == metric) & (scores["protocol"] == protocol)]
    table = by_source(chosen, "method", "mean").round(8)
    leads = table.drop(columns=REFERENCE).rsub(table[REFERENCE], axis=0)
    p_values = dict(zip(leads, holm(stats.wilcoxon(leads).pvalue), strict=True))
    rows = []
    for method, rank in table.rank(axis=1, ascending=False).mean().sort_values().items():
        tests = [mean_text(leads[method]), f"{p_values[method]:.2g}"] if method in leads else []
        rows.append([method, f"{rank:.1f}", f"{table[method].mean():.1f}", *tests])
    header = [f"{metric}, {protocol}", "Mean rank", "Mean", f"Lead of {REFERENCE}", "p, Holm"]
    return tabulate(rows, header, "pipe", disable_numparse=True)


def main(version: Path) -> None:
    scores = pd.read_csv(version / "tables/scores.csv")
    sources = len(by_source(scores, "method", "mean"))
    print(f"{scores['dataset'].nunique()} sets from {sources} sources\n")
    print(claims_table(pd.read_csv(version / "tables/claims.csv")))
    for metric, protocol in (("f1", "fixed"), ("f1", "tuned"), ("g_mean", "fixed")):
        print(f"\n{methods_table(scores, metric, protocol)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
