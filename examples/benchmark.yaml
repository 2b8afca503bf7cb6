# The paper's methods, and the baselines that it names, on KEEL's 100 imbalanced two-class datasets
# (Alcalá-Fdez et al.). Each training fold chooses λ by F1, as the paper proposes.
#   ./run python examples/get_keel.py
#   ./run snakemake --cores 8 --configfile examples/benchmark.yaml
#   ./run python examples/keel_by_source.py results/latest
name: keel-100
cv: {folds: 5, repeats: 1}
metrics: [f1, g_mean, recall, accuracy, roc_auc]
methods:
  - nb
  - wanbia-cll
  - {name: CAWNB, method: cawnb-cll, lambda: 1}
  - cawnb-cll
  - cawnb-mse
  - smote-nb
  - easy-ensemble
  - svm-cost
  - knn-cost
  - tree-cost
datasets:
  keel: {path: "keel/all/*.dat", target: -1, positive: positive, guards: report}
