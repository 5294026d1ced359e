"""Figures for papers and pages: scores with intervals, the pairwise matrix, a confusion matrix.

They stay readable in greyscale. Users' names are only ever data for text marks, never keys or expressions.
"""

from itertools import groupby
from typing import TYPE_CHECKING, Any

from giuria_scorer.metrics import metric_title
from giuria_scorer.reports.drawing import (
    BLUE,
    GREY,
    PALE_BLUE,
    PALE_GREY,
    cell_texts,
    display_names,
    finish,
    rectangles,
    text_marks,
)
from giuria_scorer.reports.rendering import drawn_length
from giuria_scorer.reports.tables import MISSING, decimal
from giuria_scorer.stats.bootstrap import LEVEL

if TYPE_CHECKING:
    from giuria_scorer.reports.comparison import Comparison
    from giuria_scorer.reports.score import Score
    from giuria_scorer.reports.standings import Pair, RunResult

# Larger matrices show colours alone: their figures would be too small to read on a page.
PRINTED_RUNS = PRINTED_CLASSES = 30
# A longer list is scrolled through, and has its axis where the reader starts.
SCREEN_RUNS = 45

TIES_BEST, DIFFERS, UNRANKED = "Cannot be told from the best", "Differs from the best", "Unranked"
ADJUSTED, RAW, NEITHER = f"Adjusted p < {LEVEL}", f"Only raw p < {LEVEL}", "No evidence of a difference"


def scores_chart(comparison: "Comparison") -> Any:
    """Each run's score and interval, best first, with unranked runs below a rule."""
    import altair as alt

    runs = sorted(comparison.runs, key=lambda run: run.rank is None)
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
            "kind": _kind(run, tested),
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
    title = f"{metric_title(comparison.metric)} with 95% bootstrap interval ({comparison.items:,} items)"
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
    columns = [("name", "Run", -10), ("figure", "Score", width + 46), ("rank", "Rank", width + 90)]
    columns += [("range", "Rank range", width + 174)] * tested
    for field, _, at in columns:
        layers.append(base.mark_text(align="right").encode(x=alt.value(at), text=f"{field}:N"))
    headings = [{"x": at, "y": -10, "text": heading} for _, heading, at in columns]
    layers.append(text_marks(headings, align="right", fontWeight="bold"))
    if 0 < (ranked := sum(run.rank is not None for run in runs)) < len(runs):
        rule = alt.Chart({"values": [{}]}).mark_rule(color=GREY, strokeDash=[3, 3], strokeWidth=0.6)
        layers.append(rule.encode(y=alt.value(ranked * step)))
    return finish(layers, width, step * max(1, len(runs)), title, max(map(len, shown.values()), default=0))


def _kind(run: "RunResult", tested: bool) -> str:
    if run.rank is None:
        return UNRANKED
    return TIES_BEST if run.ties_best or not tested else DIFFERS


def pairs_chart(comparison: "Comparison") -> Any:
    """The upper triangle of row minus column, coloured by the evidence that the two runs differ."""
    import altair as alt

    names = [run.name for run in comparison.runs]
    printed = len(names) <= PRINTED_RUNS
    across, down, font = (31, 21, 11) if printed else (12, 12, 10)
    pairs = {(pair.a, pair.b): pair for pair in comparison.pairs}
    cells, figures = [], []
    for row, a in enumerate(names):
        line = [(column, pairs[a, b]) for column, b in enumerate(names[1:]) if column >= row]
        # Neighbours of one colour become one bar, which keeps the file of 200 runs small.
        for _, bar in groupby(line, key=lambda cell: cell[0] if printed else _evidence(cell[1])):
            (column, pair), *rest = bar
            x, y, kind = column * across, row * down, _evidence(pair)
            cells.append({"x": x, "x2": x + across * (1 + len(rest)), "y": y, "y2": y + down, "kind": kind})
            text = decimal(pair.difference, 3).removeprefix("0")
            figures.append({"x": x + across / 2, "y": y + down / 2, "text": text, "dark": kind == ADJUSTED})

    title = f"Difference in {metric_title(comparison.metric)}, row minus column"
    # A page shrinks a large matrix to its width, and the legend must survive that.
    zoom = max(1, across * len(names) / 700)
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
            [{"x": -6, "y": (at + 0.5) * down, "text": name} for at, name in enumerate(shown[:-1])],
            align="right",
            fontSize=font,
        ),
        text_marks(
            [{"x": (at + 0.5) * across, "y": -6, "text": name} for at, name in others],
            align="left",
            angle=315 if printed else 270,
            fontSize=font,
        ),
    ]
    if printed:
        layers += cell_texts(figures, 9.5)
    if not pairs:
        layers = [text_marks([{"x": 0, "y": 0, "text": "A comparison needs two runs."}], align="left")]
    return finish(
        layers,
        across * max(1, len(others)),
        down * max(1, len(others)),
        title,
        longest,
        max(longest, len(title)),
    )


def _evidence(pair: "Pair") -> str:
    if pair.differs:
        return ADJUSTED
    return RAW if pair.p < LEVEL else NEITHER


def confusion_chart(score: "Score") -> Any:
    """Gold labels down and predictions across, shaded by the share of each gold label's items."""
    import altair as alt

    labels = list(display_names(score.classes).values())
    printed = len(labels) <= PRINTED_CLASSES
    side = max(14 + 7 * len(f"{score.counts.max():,}"), 34, 170 // len(labels)) if printed else 12
    cells, figures = [], []
    for row, counts in enumerate(score.counts.tolist()):
        for column, count in enumerate(counts):
            x, y, share = column * side, row * side, count / max(1, sum(counts))
            if count or printed:
                cells.append({"x": x, "x2": x + side, "y": y, "y2": y + side, "share": share})
                figures.append(
                    {"x": x + side / 2, "y": y + side / 2, "text": f"{count:,}", "dark": share > 0.7}
                )

    size, reach = side * len(labels), 6.5 * max(map(drawn_length, labels))
    level = reach < side
    colour = alt.Color(
        "share:Q",
        scale=alt.Scale(domain=[0, 1], range=["#f4f7fb", BLUE], interpolate="rgb"),
        legend=alt.Legend(
            title=["Share of the", "gold label"], format="%", gradientLength=min(130, size - 35)
        ),
    )
    centres = [((at + 0.5) * side, label) for at, label in enumerate(labels)]
    layers = [
        rectangles(cells).encode(color=colour),
        text_marks([{"x": -6, "y": at, "text": label} for at, label in centres], align="right"),
        text_marks(
            [{"x": at, "y": size + 10, "text": label} for at, label in centres],
            **({} if level else {"align": "right", "angle": 270}),
        ),
        text_marks([{"x": -reach - 20, "y": size / 2, "text": "Gold"}], angle=270, fontWeight="bold"),
        text_marks(
            [{"x": size / 2, "y": size + 28 + reach * (not level), "text": "Predicted"}], fontWeight="bold"
        ),
        *(cell_texts(figures, 12) if printed else []),
    ]
    return finish(layers, size, size, "Confusion matrix")
