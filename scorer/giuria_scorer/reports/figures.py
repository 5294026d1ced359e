"""Altair charts for papers and pages: scores with intervals, the pairwise matrix, a confusion matrix.

They stay readable in greyscale. Users' names are only ever data for text marks, never keys or expressions.
Altair is slow to import, so each function imports it when it draws.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, Translate
from giuria_scorer.metrics import direction_note, metric_title
from giuria_scorer.reports.drawing import (
    BLUE,
    GREY,
    PALE_BLUE,
    PALE_GREY,
    cell_texts,
    display_names,
    finish,
    rectangles,
    share_scale,
    text_marks,
)
from giuria_scorer.reports.rendering import drawn_length
from giuria_scorer.reports.standings import Pair, RunResult
from giuria_scorer.reports.tables import MISSING, decimal
from giuria_scorer.stats.bootstrap import LEVEL

# Larger matrices show colours alone: their numbers would be too small to read on a page.
MOST_RUNS_WITH_NUMBERS = MOST_CLASSES_WITH_NUMBERS = 30
# A longer list is scrolled through, and has its axis where the reader starts.
SCREEN_RUNS = 45

TIES_BEST = "Not significantly different from the best"
DIFFERS, UNRANKED = "Significantly different", "Unranked"
ADJUSTED, RAW, NEITHER = f"Adjusted p < {LEVEL}", f"Only raw p < {LEVEL}", "No evidence of a difference"


def scores_chart(results: Iterable[RunResult], metric: str, items: int) -> Any:
    """Each run's score and interval on `items` items, in the order given, with unranked runs below a rule."""
    import altair as alt

    runs = sorted(results, key=lambda run: run.rank is None)
    shown = display_names(run.name for run in runs)
    step, width = 18, 340
    tested = any(run.rank_interval for run in runs)
    rows = [
        {
            "y": (at + 0.5) * step,
            "name": shown[run.name],
            "rank": str(run.rank or MISSING),
            "score": run.score,
            "low": run.interval[0],
            "high": run.interval[1],
            "figure": decimal(run.score, 3),
            "range": run.rank_range,
            "kind": _legend_entry(run, tested),
        }
        for at, run in enumerate(runs)
    ]
    styles = {TIES_BEST: (BLUE, BLUE, "circle"), DIFFERS: (GREY, "white", "circle")}
    styles[UNRANKED] = (GREY, GREY, "diamond")
    kinds = [kind for kind in styles if any(row["kind"] == kind for row in rows)]
    side: Any = "top" if len(runs) > SCREEN_RUNS else "bottom"
    legend = alt.Legend(title=None, orient=side, symbolSize=55) if tested and len(kinds) > 1 else None

    def style(part: int) -> Any:
        return alt.Scale(domain=kinds, range=[styles[kind][part] for kind in kinds])

    base = alt.Chart({"values": rows}).encode(y=alt.Y("y:Q", scale=None))
    title = f"{metric_title(metric)} with 95% bootstrap interval ({items:,} items)"
    if note := direction_note(metric):
        title += f". {note}"
    x = alt.X(
        "low:Q",
        title=title,
        scale=alt.Scale(zero=False),
        axis=alt.Axis(tickCount=6, labelFlush=False, orient=side),
    )
    layers = [
        base.mark_rule(strokeWidth=1.5).encode(
            x=x, x2="high:Q", stroke=alt.Stroke("kind:N", scale=style(0), legend=legend)
        ),
        base.mark_point(size=48, opacity=1, strokeWidth=1.5).encode(
            x="score:Q",
            stroke=alt.Stroke("kind:N", scale=style(0), legend=legend),
            fill=alt.Fill("kind:N", scale=style(1), legend=legend),
            shape=alt.Shape("kind:N", scale=style(2), legend=legend),
        ),
    ]
    # A loss has no upper bound, so its figures can be of any length.
    edge = width + 6 * max(0, max((len(str(row["figure"])) for row in rows), default=0) - 6)
    columns = [("name", "Run", -10), ("figure", "Score", edge + 46), ("rank", "Rank", edge + 90)]
    columns += [("range", "Rank range", edge + 174)] * tested
    for field, _, at in columns:
        layers.append(base.mark_text(align="right").encode(x=alt.value(at), text=f"{field}:N"))
    headings = [{"x": at, "y": -10, "text": heading} for _, heading, at in columns]
    layers.append(text_marks(headings, align="right", fontWeight="bold"))
    if 0 < (ranked := sum(run.rank is not None for run in runs)) < len(runs):
        rule = alt.Chart({"values": [{}]}).mark_rule(color=GREY, strokeDash=[3, 3], strokeWidth=0.6)
        layers.append(rule.encode(y=alt.value(ranked * step)))
    return finish(layers, width, step * max(1, len(runs)), title, max(map(len, shown.values()), default=0))


def _legend_entry(run: RunResult, tested: bool) -> str:
    """The run's entry in the legend. Without tests, all ranked runs look alike."""
    if run.rank is None:
        return UNRANKED
    return TIES_BEST if run.ties_best or not tested else DIFFERS


def pairs_chart(names: Sequence[str], tests: Iterable[Pair], metric: str) -> Any:
    """The upper triangle of row minus column, coloured by the evidence that the two runs differ.

    `names` are the runs, best first. `tests` has each pair once, with `a` before `b` in that order.
    """
    import altair as alt

    with_numbers = len(names) <= MOST_RUNS_WITH_NUMBERS
    pairs = {(pair.a, pair.b): pair for pair in tests}
    digits = max((len(_short_decimal(pair.difference)) for pair in pairs.values()), default=0)
    cell_width, cell_height, font = (31 + 6 * max(0, digits - 5), 21, 11) if with_numbers else (12, 12, 10)
    cells, figures = [], []
    for row, a in enumerate(names):
        line = [(column, pairs[a, b]) for column, b in enumerate(names[1:]) if column >= row]
        # Neighbours of one colour become one bar, which keeps the file of 200 runs small.
        for _, bar in groupby(line, key=lambda cell: cell[0] if with_numbers else _evidence(cell[1])):
            (column, pair), *rest = bar
            x, y, kind = column * cell_width, row * cell_height, _evidence(pair)
            cells.append(
                {"x": x, "x2": x + cell_width * (1 + len(rest)), "y": y, "y2": y + cell_height, "kind": kind}
            )
            text = _short_decimal(pair.difference)
            figures.append(
                {"x": x + cell_width / 2, "y": y + cell_height / 2, "text": text, "dark": kind == ADJUSTED}
            )

    title = f"Difference in {metric_title(metric)}, row minus column"
    if note := direction_note(metric):
        title += f". {note}"
    # A page shrinks a large matrix to its width, and the legend must survive that.
    zoom = max(1, cell_width * len(names) / 700)
    colour = alt.Color(
        "kind:N",
        scale=alt.Scale(domain=[ADJUSTED, RAW, NEITHER], range=[BLUE, PALE_BLUE, PALE_GREY]),
        legend=alt.Legend(
            title=[title, "Two-sided paired bootstrap, max-T adjustment"],
            orient="bottom-left" if len(names) > 14 else "bottom",
            direction="vertical",
            symbolType="square",
            titleFontSize=11 * zoom,
            labelFontSize=11 * zoom,
            symbolSize=100 * zoom**2,
        ),
    )
    shown = list(display_names(names).values())
    longest = max(map(len, shown), default=0)
    others = list(enumerate(shown[1:]))
    layers = [
        rectangles(cells).encode(color=colour),
        text_marks(
            [{"x": -6, "y": (at + 0.5) * cell_height, "text": name} for at, name in enumerate(shown[:-1])],
            align="right",
            fontSize=font,
        ),
        text_marks(
            [{"x": (at + 0.5) * cell_width, "y": -6, "text": name} for at, name in others],
            align="left",
            angle=315 if with_numbers else 270,
            fontSize=font,
        ),
    ]
    if with_numbers:
        layers += cell_texts(figures, 9.5)
    if not pairs:
        layers = [text_marks([{"x": 0, "y": 0, "text": "A comparison needs two runs."}], align="left")]
    return finish(
        layers,
        cell_width * max(1, len(others)),
        cell_height * max(1, len(others)),
        title,
        longest,
        max(longest, len(title)),
    )


def _short_decimal(value: float) -> str:
    """Three decimals without the zero before the point, to fit a cell: .012 or -.012."""
    return re.sub(r"^(-?)0", r"\1", decimal(value, 3))


def _evidence(pair: Pair) -> str:
    """The pair's entry in the legend."""
    if pair.differs:
        return ADJUSTED
    return RAW if pair.p < LEVEL else NEITHER


def confusion_chart(
    classes: Iterable[str], confusion: np.ndarray, predicted: Sequence[str] = (), translate: Translate = str
) -> Any:
    """The counts `confusion` [gold class, predicted class], shaded by their share of the gold class.

    `predicted` names the columns, if there are more of them than classes.
    """
    import altair as alt

    labels = list(display_names(classes).values())
    columns = list(display_names(predicted).values()) or labels
    with_numbers = len(labels) <= MOST_CLASSES_WITH_NUMBERS
    side = max(14 + 7 * len(f"{confusion.max():,}"), 34, 170 // len(labels)) if with_numbers else 12
    cells, figures = [], []
    for row, counts in enumerate(confusion.tolist()):
        for column, count in enumerate(counts):
            x, y, share = column * side, row * side, count / max(1, sum(counts))
            if count or with_numbers:
                cells.append({"x": x, "x2": x + side, "y": y, "y2": y + side, "share": share})
                figures.append(
                    {"x": x + side / 2, "y": y + side / 2, "text": f"{count:,}", "dark": share > 0.7}
                )

    width, height = side * len(columns), side * len(labels)
    row_room, column_room = (6.5 * max(map(drawn_length, names)) for names in (labels, columns))
    horizontal = column_room < side
    colour = alt.Color(
        "share:Q",
        scale=share_scale(),
        legend=alt.Legend(
            title=textwrap.wrap(Message("Share of the gold label").render(translate), 14),
            format="%",
            gradientLength=min(130, height - 35),
        ),
    )
    gold, run = Message("Gold").render(translate), Message("Predicted").render(translate)
    layers = [
        rectangles(cells).encode(color=colour),
        text_marks(
            [{"x": -6, "y": (at + 0.5) * side, "text": name} for at, name in enumerate(labels)], align="right"
        ),
        text_marks(
            [{"x": (at + 0.5) * side, "y": height + 10, "text": name} for at, name in enumerate(columns)],
            **({} if horizontal else {"align": "right", "angle": 270}),
        ),
        text_marks([{"x": -row_room - 20, "y": height / 2, "text": gold}], angle=270, fontWeight="bold"),
        text_marks(
            [{"x": width / 2, "y": height + 28 + column_room * (not horizontal), "text": run}],
            fontWeight="bold",
        ),
        *(cell_texts(figures, 12) if with_numbers else []),
    ]
    return finish(layers, width, height, Message("Confusion matrix").render(translate))
