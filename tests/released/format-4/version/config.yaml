name: fixture
seed: 0
download: false
cv: {folds: 3, repeats: 1}
lambdas: [0.5, 1.0]
thresholds: [0.3, 0.5]
methods:
- {name: logistic, method: logistic}
- {name: cawnb-cll, method: cawnb-cll}
- {name: cawnb-smooth, method: cawnb-smooth}
- {name: cawnb-boosted, method: cawnb-boosted}
- {name: cawnb-scorecard, method: cawnb-scorecard}
limits: {rows: 20000000, columns: 50000, cells: 1000000000, categories: 100000, unpacked_bytes: 4000000000}
datasets:
  loans:
    path: ../../loans.csv
    target: defaulted
    text: [remarks]
    calendar: [opened]
    missing_as_category: false
    lambda: auto
    confidence: 0.9
    match_case: false
