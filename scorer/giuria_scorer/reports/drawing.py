"""The colours, marks and layout that all our figures share. Altair is imported only to draw."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from giuria_scorer.reports.tables import one_line

BLUE, PALE_BLUE, INK, GREY, PALE_GREY = "#1b4f8a", "#a9c7e8", "#1a1a1a", "#666666", "#eeeeee"
# The first comes with the renderer. The others have its widths, for the viewer of an SVG.
FONT = "Liberation Sans, Helvetica, Arial, sans-serif"
NAME_CHARACTERS = 56


def display_name(name: str) -> str:
    """The name on one line. A long one loses its middle, since runs' names tend to differ at the end."""
    name, half = one_line(name), NAME_CHARACTERS // 2
    return name if len(name) <= NAME_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}"


def display_names(names: Iterable[str]) -> dict[str, str]:
    """Each name as it is shown. Those that would be shortened to the same text stay whole."""
    short = {name: display_name(name) for name in names}
    uses = Counter(short.values())
    return {name: text if uses[text] == 1 else one_line(name) for name, text in short.items()}


def placed(rows: Sequence[dict[str, Any]]) -> Any:
    """A chart of rows whose `x` and `y` are pixels."""
    import altair as alt

    return alt.Chart({"values": rows}).encode(x=alt.X("x:Q", scale=None), y=alt.Y("y:Q", scale=None))


def text_marks(rows: Sequence[dict[str, Any]], **style: Any) -> Any:
    """Each row's `text` at its `x` and `y`, in pixels."""
    return placed(rows).mark_text(**style).encode(text="text:N")


def cell_texts(rows: Sequence[dict[str, Any]], size: float) -> list[Any]:
    """Text marks for a matrix: white in the rows that are `dark`, and otherwise black."""
    return [
        text_marks([row for row in rows if row["dark"] == dark], color=colour, fontSize=size)
        for dark, colour in ((True, "white"), (False, INK))
    ]


def rectangles(rows: Sequence[dict[str, Any]]) -> Any:
    """A rectangle for each row, from (`x`, `y`) to (`x2`, `y2`), in pixels."""
    return placed(rows).mark_rect(stroke="white", strokeWidth=1).encode(x2="x2:Q", y2="y2:Q")


def share_scale() -> Any:
    """The colour scale of a share, from nearly white at 0 to blue at 1."""
    import altair as alt

    return alt.Scale(domain=[0, 1], range=["#f4f7fb", BLUE], interpolate="rgb")


def finish(
    layers: Sequence[Any], width: float, height: float, description: str, left: int = 0, right: int = 0
) -> Any:
    """The layers as one chart of `width` by `height` pixels, in the common style.

    `description` is its alternative text. `left` and `right` are the most characters that stick out on that
    side.
    """
    import altair as alt

    # Text is laid out in Arial's widths. A viewer without them draws it about a pixel a character wider.
    padding = {"left": 8 + left, "right": 8 + right, "top": 8, "bottom": 8}
    # An opaque background keeps the figure readable as an image on a dark page.
    return (
        alt.layer(*layers)
        .properties(width=width, height=height, description=description)
        .configure(background="white", font=FONT, padding=padding, aria=False)
        .configure_view(stroke=None)
        .configure_text(color=INK, fontSize=11, baseline="middle")
        .configure_axis(gridColor="#e4e4e4", labelFontSize=11, titleFontWeight="normal", titlePadding=8)
        .configure_legend(
            labelFontSize=11,
            labelLimit=0,
            titleLimit=0,
            titleFontWeight="normal",
            offset=12,
            columnPadding=32,
        )
    )
