"""Classifiers, and the calibration and cross-validation folds that they share."""
