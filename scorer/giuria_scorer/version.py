"""The version, in a module of its own so that the lowest rooms can import it."""

# Repeats pyproject.toml, since asking importlib.metadata would slow every command. A test keeps them equal.
__version__ = "0.1.0"
