"""The chart of label distributions and co-occurrence. Rows are placed by pixel, so no name is ever a key."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from giuria_scorer.judgments.layers.counting import Overlap, label_shares
from giuria_scorer.reports.drawing import (
    BLUE,
    cell_texts,
    display_name,
    finish,
    placed,
    rectangles,
    share_scale,
    text_marks,
)

ROW_HEIGHT, BAR_WIDTH, CELL_HEIGHT = 18, 300, 26


def layers_chart(counts: Mapping[str, Mapping[str, int]], overlaps: Sequence[Overlap]) -> Any:
    """Bars of the item counts by layer and label and, below them, the matrix of overlaps."""
    bars, names, figures, headings = [], [], [], []
    y = 0.0
    for layer, by_label in counts.items():
        headings.append({"x": 0, "y": y, "text": display_name(layer)})
        for label, share in label_shares(by_label).items():
            y += ROW_HEIGHT
            bars.append({"x": 0, "x2": share * BAR_WIDTH, "y": y - 7, "y2": y + 7})
            names.append({"x": -6, "y": y, "text": display_name(label)})
            figures.append({"x": share * BAR_WIDTH + 6, "y": y, "text": f"{share:.1%} ({by_label[label]:,})"})
        y += 1.5 * ROW_HEIGHT
    marks = [placed(bars).mark_rect(color=BLUE).encode(x2="x2:Q", y2="y2:Q")]
    if overlaps:
        heading = "Items with the row's layer that also have the column's"
        headings.append({"x": 0, "y": y + ROW_HEIGHT, "text": heading})
        matrix, y = _overlap_matrix(overlaps, y + 3 * ROW_HEIGHT)
        marks += matrix
    marks += [
        text_marks(headings, align="left", fontWeight="bold"),
        text_marks(names, align="right"),
        text_marks(figures, align="left"),
    ]
    return finish(marks, BAR_WIDTH, y, "Label distributions and co-occurrence")


def _overlap_matrix(overlaps: Sequence[Overlap], top: float) -> tuple[list[Any], float]:
    """The marks of a matrix that starts `top` pixels down, and the pixel at which it ends."""
    layers = list(dict.fromkeys(overlap.given for overlap in overlaps))
    names = list(map(display_name, layers))
    width = 12 + 6 * max(7, *map(len, names))
    cells, texts = [], []
    for overlap in overlaps:
        if (share := overlap.share) is not None:
            x, y = layers.index(overlap.layer) * width, top + layers.index(overlap.given) * CELL_HEIGHT
            cells.append({"x": x, "x2": x + width, "y": y, "y2": y + CELL_HEIGHT, "share": share})
            texts.append(
                {"x": x + width / 2, "y": y + CELL_HEIGHT / 2, "text": f"{share:.1%}", "dark": share > 0.6}
            )
    rows = [{"x": -6, "y": top + (at + 0.5) * CELL_HEIGHT, "text": name} for at, name in enumerate(names)]
    columns = [{"x": (at + 0.5) * width, "y": top - 10, "text": name} for at, name in enumerate(names)]
    marks = [
        rectangles(cells).encode(color=alt.Color("share:Q", scale=share_scale(), legend=None)),
        text_marks(rows, align="right"),
        text_marks(columns),
        *cell_texts(texts, 11),
    ]
    return marks, top + CELL_HEIGHT * len(layers)
