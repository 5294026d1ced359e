"""The chart of agreement. Rows are placed by pixel, so that no name is ever a key."""

from collections.abc import Iterable
from typing import Any

import altair as alt

from giuria_scorer.judgments.agreement.results import LayerAgreement
from giuria_scorer.reports.drawing import (
    BLUE,
    GREY,
    display_name,
    finish,
    text_marks,
)
from giuria_scorer.reports.tables import decimal

STEP, WIDTH = 18, 300
MOST_ANNOTATORS = 30


def agreement_chart(agreements: Iterable[LayerAgreement]) -> Any:
    """Each layer's α, then each annotator's α against the others. Of a crowd, only the lowest are drawn."""
    rows: list[dict[str, Any]] = []
    y = STEP / 2
    for layer in agreements:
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
