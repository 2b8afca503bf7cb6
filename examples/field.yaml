# 18 business, clinical and survey tasks from R's packages, with our models and boosting.
#   ./run python examples/get_field.py
#   ./run snakemake --cores 8 --configfile examples/field.yaml
name: field
cv: {folds: 5, repeats: 1}
# With `./run --with peers`, add lightgbm, catboost and ebm.
methods: [nb, logistic-balanced, cawnb-cll, cawnb-smooth, cawnb-boosted, boosting-balanced]
datasets:
  attrition: {path: field/attrition.parquet, target: y, positive: 1}
  churn: {path: field/churn.parquet, target: y, positive: 1}
  lending: {path: field/lending.parquet, target: y, positive: 1}
  credit: {path: field/credit.parquet, target: y, positive: 1}
  remote: {path: field/remote.parquet, target: y, positive: 1}
  alzheimer: {path: field/alzheimer.parquet, target: y, positive: 1}
  long-jobs: {path: field/long-jobs.parquet, target: y, positive: 1}
  parking: {path: field/parking.parquet, target: y, positive: 1}
  caravan: {path: field/caravan.parquet, target: y, positive: 1}
  mortgage: {path: field/mortgage.parquet, target: y, positive: 1}
  spam: {path: field/spam.parquet, target: y, positive: 1}
  wilms: {path: field/wilms.parquet, target: y, positive: 1}
  pancreatitis: {path: field/pancreatitis.parquet, target: y, positive: 1}
  covid: {path: field/covid.parquet, target: y, positive: 1}
  smokers: {path: field/smokers.parquet, target: y, positive: 1}
  animation: {path: field/animation.parquet, target: y, positive: 1}
  rain: {path: field/rain.parquet, target: y, positive: 1}
  delays: {path: field/delays.parquet, target: y, positive: 1}
