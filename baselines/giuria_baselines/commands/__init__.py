"""The subcommands. Each imports scikit-learn only when it runs, so that --help stays quick."""
