name: paper
seed: 0
download: false
cv: {folds: 10, repeats: 10}
lambdas: [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
thresholds: [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
methods:
- {name: nb, method: nb}
- {name: logistic, method: logistic}
- {name: wanbia-cll, method: wanbia-cll}
- {name: wanbia-mse, method: wanbia-mse}
- {name: cawnb-cll, method: cawnb-cll}
- {name: cawnb-mse, method: cawnb-mse}
- {name: cawnb-smooth, method: cawnb-smooth}
metrics: [f1, g_mean, roc_auc, average_precision]
on_failure: stop
figures: auto
limits: {rows: 20000000, columns: 50000, cells: 1000000000, categories: 100000, unpacked_bytes: 4000000000}
datasets:
  breast-cancer:
    path: ../../data/uci/breast-cancer.data
    url: https://archive.ics.uci.edu/static/public/14/breast+cancer.zip
    member: breast-cancer.data
    sha256: ca7d3fa97b62ff967b6894ffbb3acaaf4a51062e0149e5950b3ad6f685970b65
    columns: [class, age, menopause, tumor-size, inv-nodes, node-caps, deg-malig,
      breast, breast-quad, irradiat]
    target: class
    positive: [recurrence-events]
    nominal: all
    guards: apply
    missing_as_category: false
    lambda: 0.4
    confidence: 0.9
    match_case: false
  haberman:
    path: ../../data/uci/haberman.data
    url: https://archive.ics.uci.edu/static/public/43/haberman+s+survival.zip
    member: haberman.data
    sha256: b4b7a32586a5668f9f4d6dc8be9d1bc8cd4822523affb1f6b5bfc350681ef3e2
    columns: [age, year, nodes, survival]
    target: survival
    positive: ['2']
    guards: apply
    missing_as_category: false
    lambda: 0.4
    confidence: 0.9
    tutorial:
      columns: [age, nodes]
      times: 3
      classes: [survived five years, died within five years]
    match_case: false
  yeast:
    path: ../../data/uci/yeast.data
    url: https://archive.ics.uci.edu/static/public/110/yeast.zip
    member: yeast.data
    sha256: 7cf61776fc04f527f93bf57a327b863893a1225d82df02d457e8950173218258
    columns: [name, mcg, gvh, alm, mit, erl, pox, vac, nuc, site]
    target: site
    positive: [ME1, ME2, ME3]
    drop: [name]
    keep: [alm]
    guards: apply
    missing_as_category: false
    lambda: 0.5
    confidence: 0.9
    match_case: false
  hayes-roth:
    path: ../../data/uci/hayes-roth.data
    url: https://archive.ics.uci.edu/static/public/44/hayes+roth.zip
    member: hayes-roth.data
    sha256: c034173ccd2f04e887afa8688be86ec10d72f2f1e8481e967ac60d8d04a711f1
    columns: [name, hobby, age, education, marital-status, class]
    target: class
    positive: ['3']
    drop: [name]
    nominal: all
    guards: apply
    missing_as_category: false
    lambda: 0.5
    confidence: 0.9
    match_case: false
