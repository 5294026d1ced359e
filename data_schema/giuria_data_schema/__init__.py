"""What the data is: tables, task packages, label schemes and runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .checks.check import check_task
    from .errors import Refusal, TooLarge
    from .gold.reading import read_gold
    from .limits import Limits
    from .runs.reading import read_run
    from .tables.reading import read_table
    from .task.loading import load_task

__all__ = ["Limits", "Refusal", "TooLarge", "check_task", "load_task", "read_gold", "read_run", "read_table"]

_MODULES = {
    "Limits": "limits",
    "Refusal": "errors",
    "TooLarge": "errors",
    "check_task": "checks.check",
    "load_task": "task.loading",
    "read_gold": "gold.reading",
    "read_run": "runs.reading",
    "read_table": "tables.reading",
}


def __getattr__(name: str) -> Any:
    # Imported on first use: scoring a run must not wait for pydantic.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
