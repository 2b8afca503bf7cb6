# How far the verdicts depend on what the paper leaves unsaid. See tables/claims.csv.
#   ./run snakemake --cores 8 --configfile examples/sensitivity.yaml
name: sensitivity
cv: {repeats: 3}
methods:
  - nb
  - cawnb-cll
  - cawnb-mse
  # A variant is judged against the naive Bayes that has its bins.
  - {name: nb-quantile, method: nb, discretizer: quantile}
  - {name: cll-quantile, method: cawnb-cll, discretizer: quantile}
  - {name: nb-uniform, method: nb, discretizer: uniform}
  - {name: cll-uniform, method: cawnb-cll, discretizer: uniform}
  - {name: cll-wide-bounds, method: cawnb-cll, bounds: [0, 5]}
  - {name: cll-lbfgs, method: cawnb-cll, solver: lbfgs}
  - {name: mse-lbfgs, method: cawnb-mse, solver: lbfgs}
datasets:
  breast-cancer:
    path: ../data/uci/breast-cancer.data
    columns: [class, age, menopause, tumor-size, inv-nodes, node-caps, deg-malig, breast, breast-quad, irradiat]
    target: class
    positive: recurrence-events
    nominal: all
    lambda: 0.4
  haberman:
    path: ../data/uci/haberman.data
    columns: [age, year, nodes, survival]
    target: survival
    positive: 2
    lambda: 0.4
  yeast:
    path: ../data/uci/yeast.data
    columns: [name, mcg, gvh, alm, mit, erl, pox, vac, nuc, site]
    target: site
    positive: [ME1, ME2, ME3]
    drop: [name]
    lambda: 0.5
  hayes-roth:
    path: ../data/uci/hayes-roth.data
    columns: [name, hobby, age, education, marital-status, class]
    target: class
    positive: 3
    drop: [name]
    nominal: all
    lambda: 0.5
  yeast-nuc:
    path: ../data/uci/yeast.data
    columns: [name, mcg, gvh, alm, mit, erl, pox, vac, nuc, site]
    target: site
    positive: NUC
    drop: [name]
    lambda: 0.5
  hayes-roth-1:
    path: ../data/uci/hayes-roth.data
    columns: [name, hobby, age, education, marital-status, class]
    target: class
    positive: 1
    drop: [name]
    nominal: all
    lambda: 0.5
