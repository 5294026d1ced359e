"""Results, and their tables and figures in every format."""
