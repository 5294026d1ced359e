"""Statistics over any metric: tallies of answers, one bootstrap, intervals, paired tests and ranks."""
