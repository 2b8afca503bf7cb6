# yaml-language-server: $schema=workflow/config.schema.json
# The paper's experiment. Edit it freely; docs/configuration.md lists every key.

name: paper
seed: 0
output: results
download: false  # true: take `url` even where `path` exists

cv: {folds: 10, repeats: 10, folds_per_job: auto}
lambdas: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
thresholds: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]

methods:
  - nb
  - logistic
  - wanbia-cll
  - wanbia-mse
  - cawnb-cll
  - cawnb-mse
  - cawnb-smooth  # our extension; the paper's tables leave it out
  # A named variant:
  # - {name: cawnb-deciles, method: cawnb-cll, discretizer: quantile, bins: 10}

datasets:
  breast-cancer:
    path: data/uci/breast-cancer.data
    url: https://archive.ics.uci.edu/static/public/14/breast+cancer.zip
    member: breast-cancer.data
    sha256: ca7d3fa97b62ff967b6894ffbb3acaaf4a51062e0149e5950b3ad6f685970b65
    columns: [class, age, menopause, tumor-size, inv-nodes, node-caps, deg-malig, breast, breast-quad, irradiat]
    target: class
    positive: recurrence-events
    nominal: all
    lambda: 0.4

  haberman:
    path: data/uci/haberman.data
    url: https://archive.ics.uci.edu/static/public/43/haberman+s+survival.zip
    member: haberman.data
    sha256: b4b7a32586a5668f9f4d6dc8be9d1bc8cd4822523affb1f6b5bfc350681ef3e2
    columns: [age, year, nodes, survival]
    target: survival
    positive: 2  # died within five years
    lambda: 0.4
    tutorial:  # also draw the logistic regression tutorial
      columns: [age, nodes]
      classes: [survived five years, died within five years]

  yeast:
    path: data/uci/yeast.data
    url: https://archive.ics.uci.edu/static/public/110/yeast.zip
    member: yeast.data
    sha256: 7cf61776fc04f527f93bf57a327b863893a1225d82df02d457e8950173218258
    columns: [name, mcg, gvh, alm, mit, erl, pox, vac, nuc, site]
    target: site
    positive: [ME1, ME2, ME3]  # the membrane proteins
    drop: [name]
    keep: [alm]  # by far the strongest attribute, and no leak
    lambda: 0.5

  hayes-roth:
    path: data/uci/hayes-roth.data
    url: https://archive.ics.uci.edu/static/public/44/hayes+roth.zip
    member: hayes-roth.data
    sha256: c034173ccd2f04e887afa8688be86ec10d72f2f1e8481e967ac60d8d04a711f1
    columns: [name, hobby, age, education, marital-status, class]
    target: class
    positive: 3
    drop: [name]
    nominal: all
    lambda: 0.5

  # All that your own file needs:
  # mine: {path: loans.csv, target: defaulted}
