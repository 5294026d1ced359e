"""Inter-annotator agreement: coefficients, their report and its chart."""
