"""Altair charts of one run: scores by class, a scatter plot of numbers and a calibration plot.

They stay readable in greyscale. Users' names are only ever data for text marks, never keys or expressions.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import altair as alt

from giuria_data_schema.errors import Message, Translate
from giuria_scorer.reports.drawing import BLUE, GREY, PALE_BLUE, display_names, finish, text_marks
from giuria_scorer.reports.tables import decimal

if TYPE_CHECKING:
    from giuria_scorer.reports.details import ClassScore

SIDE, SMALL_SIDE = 260, 170
PANELS_IN_ROW = 3
MOST_CURVES = 12
MOST_BARS = 100
# Numbers on a much wider scale than the gold's would be a thin line on axes of the same range.
MOST_STRETCH = 3


def class_chart(classes: Mapping[str, "ClassScore"], spans: bool, translate: Translate = str) -> Any:
    """Each class's F1 as a bar, with its precision and recall as points. Of many, the commonest are drawn."""
    common = set(sorted(classes, key=lambda name: -classes[name].support)[:MOST_BARS])
    shown = display_names(name for name in classes if name in common)
    step, width = 22, 300
    precision, recall = Message("Precision").render(translate), Message("Recall").render(translate)
    rows = [
        vars(classes[name])
        | {"y": (at + 0.5) * step, "top": at * step + 4, "bottom": (at + 1) * step - 4}
        | {"name": text or Message("All spans").render(translate), "kind": "F1"}
        | {"figure": decimal(classes[name].f1, 3), "count": f"{classes[name].support:,}"}
        for at, (name, text) in enumerate(shown.items())
    ]
    points = [
        {"y": row["y"], "score": row[key], "kind": kind}
        for row in rows
        for key, kind in (("precision", precision), ("recall", recall))
    ]
    title = (Message("Scores of exact spans") if spans else Message("Scores by value")).render(translate)
    kinds, legend = ["F1", precision, recall], alt.Legend(title=None, orient="bottom")
    fill = alt.Fill("kind:N", scale=alt.Scale(domain=kinds, range=[PALE_BLUE, BLUE, "white"]), legend=legend)
    shapes = alt.Scale(domain=kinds, range=["square", "circle", "diamond"])
    base = alt.Chart({"values": rows})
    layers = [
        base.mark_rect(color=PALE_BLUE).encode(
            x=alt.X("f1:Q", title=title, scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(tickCount=5)),
            x2=alt.value(0),
            y=alt.Y("top:Q", scale=None),
            y2="bottom:Q",
        ),
        alt.Chart({"values": points})
        .mark_point(size=48, opacity=1, stroke=BLUE, strokeWidth=1.2)
        .encode(
            x="score:Q",
            y=alt.Y("y:Q", scale=None),
            fill=fill,
            shape=alt.Shape("kind:N", scale=shapes, legend=legend),
        ),
    ]
    columns = [("name", "", -10), ("figure", "F1", width + 46)]
    columns.append(("count", Message("Support").render(translate), width + 110))
    for field, heading, at in columns:
        cells = [{"x": at, "y": row["y"], "text": row[field]} for row in rows]
        layers.append(text_marks(cells, align="right"))
        layers.append(text_marks([{"x": at, "y": -8, "text": heading}], align="right", fontWeight="bold"))
    return finish(layers, width, step * len(rows), title, max(map(len, shown.values())))


def _diagonal(low: float, high: float) -> Any:
    """The dashed line on which a perfect run's points lie."""
    line = alt.Chart({"values": [{"x": low, "y": low}, {"x": high, "y": high}]})
    return line.mark_line(color=GREY, strokeDash=[3, 3], strokeWidth=0.8, clip=True).encode(x="x:Q", y="y:Q")


def scatter_chart(points: Sequence[tuple[float, float, int]], translate: Translate = str) -> Any:
    """Points of (gold, prediction, items), with an area that grows with their items."""
    gold, run, items = zip(*points, strict=True)
    both = min(*gold, *run), max(*gold, *run)
    alike = both[1] - both[0] <= MOST_STRETCH * (max(gold) - min(gold))

    def axis(side: Sequence[float], title: Message) -> dict[str, Any]:
        low, high = both if alike else (min(side), max(side))
        margin = (high - low) / 40 or abs(high) / 10 or 1
        scale = alt.Scale(domain=[low - margin, high + margin], nice=False, zero=False)
        return {"title": title.render(translate), "scale": scale, "axis": alt.Axis(tickCount=6)}

    legend = alt.Legend(title=Message("Items").render(translate), tickMinStep=1, tickCount=3, format=",d")
    size = alt.Size(
        "items:Q",
        scale=alt.Scale(domain=[1, max(*items, 2)], range=[12, min(12 * max(*items, 2), 110)], zero=False),
        legend=legend if max(items) > 1 else None,
    )
    dots = (
        alt.Chart({"values": [{"x": x, "y": y, "items": n} for x, y, n in points]})
        .mark_circle(color=BLUE, opacity=0.45)
        .encode(
            x=alt.X("x:Q", **axis(gold, Message("Gold"))),
            y=alt.Y("y:Q", **axis(run, Message("Predicted"))),
            size=size,
        )
    )
    description = Message("Predicted numbers against the gold").render(translate)
    return finish([dots, _diagonal(*both)], SIDE, SIDE, description)


def calibration_chart(
    curves: Mapping[str, Sequence[tuple[float, float, int]]], translate: Translate = str
) -> Any:
    """A panel for each value, with its bins of (mean prediction, mean gold, items).

    Of many values, the commonest in the gold are drawn.
    """
    by_mass = sorted(curves, key=lambda name: -sum(gold * items for _, gold, items in curves[name]))
    shown = display_names(name for name in curves if name in by_mass[:MOST_CURVES])
    side = SIDE if len(shown) == 1 else SMALL_SIDE
    description = Message("Calibration: predicted probabilities against the gold").render(translate)

    def axis(title: Message) -> dict[str, Any]:
        scale = alt.Scale(domain=[0, 1])
        return {"title": title.render(translate), "scale": scale, "axis": alt.Axis(tickCount=5)}

    panels = []
    for name, text in shown.items():
        curve = alt.Chart({"values": [{"x": x, "y": y} for x, y, _ in curves[name]]}).encode(
            x=alt.X("x:Q", **axis(Message("Predicted probability"))),
            y=alt.Y("y:Q", **axis(Message("Mean in the gold"))),
        )
        heading = Message("Value %(name)s", name=text).render(translate)
        layers = [
            curve.mark_line(color=BLUE, strokeWidth=1.5),
            curve.mark_circle(color=BLUE, opacity=1, size=32),
            _diagonal(0, 1),
            text_marks([{"x": side / 2, "y": -10, "text": heading}]),
        ]
        panels.append(finish(layers, side, side, description))
    return joined([("", panel) for panel in panels], PANELS_IN_ROW)


def joined(charts: Sequence[tuple[str, Any]], columns: int) -> Any:
    """Finished charts, each under its heading, as one chart with so many in a row."""
    first = charts[0][1]
    if len(charts) == 1 and not charts[0][0]:
        return first
    panels = []
    for heading, chart in charts:
        panel = chart.copy(deep=False)
        panel.config = alt.Undefined
        if heading:
            panel.title = alt.TitleParams(display_names([heading])[heading], anchor="start", fontSize=12)
        panels.append(panel)
    apart: dict[str, Any] = dict.fromkeys(("color", "fill", "shape", "size"), "independent")
    grid = alt.concat(*panels, columns=columns, spacing=24).resolve_scale(**apart)
    return grid.properties(config=first.config, description=first.description)
