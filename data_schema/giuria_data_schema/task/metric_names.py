"""The names of the metrics, so that task.yaml can be checked against them.

Metrics are declared in the scorer, which this package may not import. pyproject.toml names the scorer's
function as the entry point `giuria.registries: metric_names`.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.metadata import distribution
from types import ModuleType

from ..kinds import Kind


def metric_names(kind: Kind) -> list[str]:
    """Every name by which a track of this kind can rank. The first is the default."""
    return _registry()(kind)


def metric_registry() -> ModuleType:
    """The scorer's module of metrics, with such functions as `check_metric` and `gold_problems`."""
    return import_module(_registry().__module__)


@cache
def _registry() -> Callable[[Kind], list[str]]:
    (entry_point,) = distribution("giuria").entry_points.select(
        group="giuria.registries", name="metric_names"
    )
    return entry_point.load()
