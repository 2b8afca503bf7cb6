# 32 imbalanced datasets of the KEEL repository (Alcalá-Fdez et al.), with every method.
#   ./run python examples/get_keel.py
#   ./run snakemake --cores 8 --configfile examples/keel.yaml
name: keel
cv: {folds: 5, repeats: 1}
methods:
  - nb
  - logistic
  - wanbia-cll
  - wanbia-mse
  - cawnb-cll
  - cawnb-mse
  - cawnb-smooth
  - cawnb-boosted
  - logistic-balanced
  - smote-nb
  - smote-logistic
  - easy-ensemble
  - svm-cost
  - knn-cost
  - tree-cost
  - balanced-forest
  - boosting-balanced
datasets:
  abalone9-18: {path: keel/abalone9-18.dat, target: -1}
  abalone-17_vs_7-8-9-10: {path: keel/abalone-17_vs_7-8-9-10.dat, target: -1}
  car-good: {path: keel/car-good.dat, target: -1}
  car-vgood: {path: keel/car-vgood.dat, target: -1}
  cleveland-0_vs_4: {path: keel/cleveland-0_vs_4.dat, target: -1}
  ecoli1: {path: keel/ecoli1.dat, target: -1}
  ecoli2: {path: keel/ecoli2.dat, target: -1}
  ecoli3: {path: keel/ecoli3.dat, target: -1}
  ecoli4: {path: keel/ecoli4.dat, target: -1}
  flare-F: {path: keel/flare-F.dat, target: -1}
  glass0: {path: keel/glass0.dat, target: -1}
  glass1: {path: keel/glass1.dat, target: -1}
  glass2: {path: keel/glass2.dat, target: -1}
  glass6: {path: keel/glass6.dat, target: -1}
  haberman: {path: keel/haberman.dat, target: -1}
  kr-vs-k-zero_vs_eight: {path: keel/kr-vs-k-zero_vs_eight.dat, target: -1}
  led7digit-0-2-4-5-6-7-8-9_vs_1: {path: keel/led7digit-0-2-4-5-6-7-8-9_vs_1.dat, target: -1}
  new_thyroid1: {path: keel/new_thyroid1.dat, target: -1}
  page-blocks0: {path: keel/page-blocks0.dat, target: -1}
  pima: {path: keel/pima.dat, target: -1}
  segment0: {path: keel/segment0.dat, target: -1}
  vehicle0: {path: keel/vehicle0.dat, target: -1}
  vehicle1: {path: keel/vehicle1.dat, target: -1}
  vehicle2: {path: keel/vehicle2.dat, target: -1}
  vehicle3: {path: keel/vehicle3.dat, target: -1}
  vowel0: {path: keel/vowel0.dat, target: -1}
  winequality-red-4: {path: keel/winequality-red-4.dat, target: -1}
  wisconsin: {path: keel/wisconsin.dat, target: -1}
  yeast1: {path: keel/yeast1.dat, target: -1}
  yeast3: {path: keel/yeast3.dat, target: -1}
  yeast4: {path: keel/yeast4.dat, target: -1}
  yeast6: {path: keel/yeast6.dat, target: -1}
