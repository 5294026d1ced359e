"""Console pages for judgments."""

from ..console.frame import console_blueprint
from . import models  # noqa: F401

blueprint = console_blueprint("judgments_console")
