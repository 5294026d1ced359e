"""Console pages for corpus."""

from ..console.frame import console_blueprint
from . import models  # noqa: F401

blueprint = console_blueprint("corpus_console")
