"""New task packages: from an organiser's files, a template, HaSpeeDe's archives or synthetic data."""
