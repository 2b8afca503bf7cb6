# yaml-language-server: $schema=workflow/config.schema.json
# A method of your own against others, on several datasets. Replace both with yours.
#   ./run snakemake --cores 8 --configfile benchmark.yaml

name: benchmark
cv: {folds: 5, repeats: 2}
metrics: [f1, g_mean, roc_auc]
on_failure: record
figures: summary  # `all` draws each dataset's too
defaults: {target: -1, guards: report}

methods:
  - nb
  - cawnb-cll
  - {name: mine, estimator: mine.RareKNN, vary: {gamma: [0.5, 0]}}
  - {name: smote-tree, estimator: mine.make_smote_tree}

datasets:
  haberman:
    path: data/uci/haberman.data
    columns: [age, year, nodes, survival]
  # Each of its ten classes against the rest.
  yeast:
    path: data/uci/yeast.data
    columns: [name, mcg, gvh, alm, mit, erl, pox, vac, nuc, site]
    drop: [name]
    positive: each
  # keel: {path: "keel/*.dat"}
  # credit: {openml: 31}
  # imblearn: {imblearn: all}
