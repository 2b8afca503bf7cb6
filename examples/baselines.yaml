# The paper's methods against every baseline that it names, and a few that it does not.
# Each aims at F1 inside its training folds, by λ or by its threshold.
#   ./run snakemake --cores 8 --configfile examples/baselines.yaml
name: baselines
cv: {repeats: 1}
methods:
  - nb
  - logistic
  - logistic-balanced
  - cawnb-cll
  - cawnb-mse
  - smote-nb
  - smote-logistic
  - easy-ensemble
  - svm-cost
  - knn-cost
  - tree-cost
  - balanced-forest
  - boosting-balanced
  # Your own classifier. Such a config runs code, so use only one that you trust.
  # - {name: lda, estimator: sklearn.discriminant_analysis.LinearDiscriminantAnalysis, params: {solver: lsqr}}
datasets:
  breast-cancer:
    path: ../data/uci/breast-cancer.data
    columns: [class, age, menopause, tumor-size, inv-nodes, node-caps, deg-malig, breast, breast-quad, irradiat]
    target: class
    positive: recurrence-events
    nominal: all
  haberman:
    path: ../data/uci/haberman.data
    columns: [age, year, nodes, survival]
    target: survival
    positive: 2
  yeast:
    path: ../data/uci/yeast.data
    columns: [name, mcg, gvh, alm, mit, erl, pox, vac, nuc, site]
    target: site
    positive: [ME1, ME2, ME3]
    drop: [name]
    keep: [alm]  # by far the strongest attribute, and no leak
  hayes-roth:
    path: ../data/uci/hayes-roth.data
    columns: [name, hobby, age, education, marital-status, class]
    target: class
    positive: 3
    drop: [name]
    nominal: all
