"""What a task stores of its plug-in metrics, so that it still opens when one is no longer installed."""

from collections.abc import Sequence
from typing import Any

from giuria_data_schema.task.spec import TaskSpec
from giuria_scorer.metrics import plugin_records

PluginRecord = dict[str, Any]
"""A plug-in's `name`, `title`, `higher_is_better`, and the `version` that scored the task's runs."""


def plugins_of(spec: TaskSpec) -> list[PluginRecord]:
    """The plug-ins that the tracks name, as they are installed or, failing that, remembered."""
    return plugin_records(name for track in spec.tracks.values() for name in (track.metric, *track.also))


def with_new_plugins(stored: Sequence[PluginRecord], spec: TaskSpec) -> list[PluginRecord]:
    """The stored records, which earlier versions of the task may need, and those that the spec adds."""
    known = {record["name"] for record in stored}
    return [*stored, *(record for record in plugins_of(spec) if record["name"] not in known)]
