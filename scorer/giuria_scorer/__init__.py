"""What a run is worth: metrics, intervals, comparisons, agreement and reports."""
