"""Transformers from texts to feature matrices, in scikit-learn's style."""
