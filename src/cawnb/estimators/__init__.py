"""The scikit-learn classes: DataFrames in, and model files and pickles out."""
