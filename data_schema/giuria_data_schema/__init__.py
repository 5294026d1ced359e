"""What the data is: tables, task packages, label schemes and runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .checks import check_task
    from .errors import Refusal, TooLarge
    from .gold import read_gold
    from .limits import Limits
    from .package import load_task
    from .runs import read_run
    from .tables import read_table

__all__ = ["Limits", "Refusal", "TooLarge", "check_task", "load_task", "read_gold", "read_run", "read_table"]

_MODULES = {
    "Limits": "limits",
    "Refusal": "errors",
    "TooLarge": "errors",
    "check_task": "checks",
    "load_task": "package",
    "read_gold": "gold",
    "read_run": "runs",
    "read_table": "tables",
}


def __getattr__(name: str) -> Any:
    # Imported on first use: scoring a run must not wait for pydantic.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
