"""What can be learned from the data: estimators, features, graphs and corpus analysis."""
