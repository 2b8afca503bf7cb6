# A spreadsheet export as it comes, with simulated loans.
#   ./run snakemake --cores 8 --configfile examples/own-data.yaml
name: loans
datasets:
  loans:
    path: loans.csv
    target: defaulted
    group: customer  # some customers have several loans
