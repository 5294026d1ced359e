"""Figures of agreement and of label layers. Rows are placed by pixel, so that no name is ever a key."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import altair as alt

from giuria_scorer.reports.drawing import (
    BLUE,
    GREY,
    cell_texts,
    display_name,
    finish,
    placed,
    rectangles,
    text_marks,
)
from giuria_scorer.reports.tables import decimal

if TYPE_CHECKING:
    from giuria_scorer.judgments.agreement.measuring import Agreement
    from giuria_scorer.judgments.layers.summary import LayerSummary

STEP, WIDTH = 18, 300
MOST_ANNOTATORS = 30


def agreement_chart(agreement: Agreement) -> Any:
    """Each layer's α, then each annotator's against the others; of a crowd, the least agreeing."""
    rows: list[dict[str, Any]] = []
    y = STEP / 2
    for layer in agreement.layers:
        annotators = [(one.name, one.estimates["krippendorff_alpha"]) for one in layer.annotators]
        lowest = sorted(
            (one for one in annotators if one[1].value is not None), key=lambda one: one[1].value or 0
        )
        scopes = [(layer.name, layer.estimates["krippendorff_alpha"]), *reversed(lowest[:MOST_ANNOTATORS])]
        for index, (name, alpha) in enumerate(scopes):
            low, high = alpha.interval or (alpha.value, alpha.value)
            rows.append(
                {
                    "y": y,
                    "name": display_name(name),
                    "alpha": alpha.value,
                    "low": low,
                    "high": high,
                    "layer": not index,
                }
            )
            y += STEP
        y += STEP / 2
    title = "Krippendorff's α with 95% interval: each layer, and each annotator against the others"
    x = alt.X("low:Q", title=title.split(": "), scale=alt.Scale(domainMax=1), axis=alt.Axis(tickCount=6))
    layers = []
    for of_layer, colour, weight in ((True, BLUE, "bold"), (False, GREY, "normal")):
        own = [row for row in rows if row["layer"] == of_layer]
        base = alt.Chart({"values": own}).encode(y=alt.Y("y:Q", scale=None))
        texts = [{"x": -10, "y": row["y"], "text": row["name"]} for row in own]
        texts += [{"x": WIDTH + 42, "y": row["y"], "text": decimal(row["alpha"], 3)} for row in own]
        layers += [
            base.mark_rule(color=colour, strokeWidth=1.5).encode(x=x, x2="high:Q"),
            base.mark_circle(color=colour, size=45, opacity=1).encode(x="alpha:Q"),
            text_marks(texts, align="right", fontWeight=weight),
        ]
    return finish(layers, WIDTH, y - STEP / 2, title)


def layers_chart(summary: LayerSummary) -> Any:
    """Bars of each layer's labels and, below them, the matrix of co-occurrence."""
    bars, names, figures, headings = [], [], [], []
    y = 0.0
    for layer, counts in summary.counts.items():
        headings.append({"x": 0, "y": y, "text": display_name(layer)})
        for label, share in summary.shares(layer).items():
            y += STEP
            bars.append({"x": 0, "x2": share * WIDTH, "y": y - 7, "y2": y + 7})
            names.append({"x": -6, "y": y, "text": display_name(label)})
            figures.append({"x": share * WIDTH + 6, "y": y, "text": f"{share:.1%} ({counts[label]:,})"})
        y += 1.5 * STEP
    layers = [placed(bars).mark_rect(color=BLUE).encode(x2="x2:Q", y2="y2:Q")]

    crossed = list(dict.fromkeys(overlap.given for overlap in summary.overlaps))
    if crossed:
        side = 12 + 6 * max(7, *(len(display_name(name)) for name in crossed))
        headings.append(
            {"x": 0, "y": y + STEP, "text": "Items with the row's layer that also have the column's"}
        )
        top = y + 3 * STEP
        cells = []
        for overlap in summary.overlaps:
            if overlap.share is not None:
                x, y = crossed.index(overlap.layer) * side, top + crossed.index(overlap.given) * 26
                cells.append({"x": x, "x2": x + side, "y": y, "y2": y + 26, "share": overlap.share})
        shades = alt.Scale(domain=[0, 1], range=["#f4f7fb", BLUE], interpolate="rgb")
        shares = [
            {"x": c["x"] + side / 2, "y": c["y"] + 13, "text": f"{c['share']:.1%}", "dark": c["share"] > 0.6}
            for c in cells
        ]
        names += [
            {"x": -6, "y": top + (at + 0.5) * 26, "text": display_name(name)}
            for at, name in enumerate(crossed)
        ]
        layers += [
            rectangles(cells).encode(color=alt.Color("share:Q", scale=shades, legend=None)),
            text_marks(
                [
                    {"x": (at + 0.5) * side, "y": top - 10, "text": display_name(n)}
                    for at, n in enumerate(crossed)
                ]
            ),
            *cell_texts(shares, 11),
        ]
        y = top + 26 * len(crossed)
    layers += [
        text_marks(headings, align="left", fontWeight="bold"),
        text_marks(names, align="right"),
        text_marks(figures, align="left"),
    ]
    return finish(layers, WIDTH, y, "Label distributions and co-occurrence")
