"""Sentences that several reports' captions and footers share."""

from collections.abc import Mapping, Sequence

from giuria_scorer.metrics import direction_note, metric_title


def directions(metrics: Sequence[str]) -> str:
    """A sentence that says for which of a table's metrics lower is better; empty if for none."""
    losses = [name for name in metrics if direction_note(name)]
    if len(losses) in (0, len(metrics)):
        return direction_note(losses[0]) if losses else ""
    return f"Lower is better for {', '.join(map(metric_title, losses))}."


def note_lines(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """A line for each remark, from the remarks by the name of their run."""
    return [f"Note on {name}: {note}" for name, remarks in notes.items() for note in remarks]
