"""A chart as SVG, PNG or PDF, the same on every machine.

Text is measured and drawn in Liberation Sans, which vl-convert carries. It would look for any other character
in the machine's fonts, so it is given none. PNG and PDF show such characters' code points. An SVG is laid out
with placeholders and then gets the characters back, for its viewer to draw.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from giuria_scorer.reports.tables import one_line

FORMATS = ("svg", "png", "pdf")
PNG_SCALE, PNG_PIXELS = 3, 4500

# The visible characters of Liberation Sans, in all four of its styles, that names are likely to use.
LATIN = "\x20-\x7e\xa0-\xac\xae-\u034e\u1e00-\u1e9b\u1e9e\u1ea0-\u1ef9"
GREEK_CYRILLIC_HEBREW = "\u0384-\u038a\u038c\u038e-\u03a1\u03a3-\u03ce\u03d0-\u0513\u05d0-\u05ea"
SYMBOLS = "\u2012-\u2022…‰′″‹›\u20a0-\u20b5№™←↑→↓↔∂∆∏∑−√∞∩∫≈≠≡≤≥♀♂♠♣♥♦♪"
UNDRAWABLE = re.compile(f"[^{LATIN}{GREEK_CYRILLIC_HEBREW}{SYMBOLS}]+")
# The font has the lozenge, but it is not listed above, so no text is left that looks like a placeholder.
PLACEHOLDER = re.compile(r"◊(\d+)◊")


def render_figure(chart: Any, format: str) -> bytes:
    """A chart as svg, png or pdf, drawn offline. A process that has called this must not fork."""
    return render_figures(chart, [format])[format]


def render_figures(chart: Any, formats: Sequence[str] = FORMATS) -> dict[str, bytes]:
    """A chart in several formats. It is laid out once, or twice if the font lacks one of its characters."""
    import vl_convert

    if not set(formats) <= set(FORMATS):
        raise ValueError(f"A figure's format is svg, png or pdf, not {', '.join(formats)}.")
    spec = chart.to_dict(validate=False)
    numbers: dict[str, int] = {}

    def placeholder(match: re.Match[str]) -> str:
        # Two narrow characters take about the room of an ideograph or an emoji.
        return f"◊{numbers.setdefault(match[0], len(numbers)):0{2 * len(match[0]) - 2}}◊"

    with_placeholders = _with_replacements(spec, placeholder)
    replaced, figures, svg = list(numbers), {}, ""
    if "svg" in formats:
        svg = vl_convert.vegalite_to_svg(with_placeholders)
        figures["svg"] = PLACEHOLDER.sub(lambda match: replaced[int(match[1])], svg).encode()
    if set(formats) - {"svg"} and (replaced or not svg):
        svg = vl_convert.vegalite_to_svg(_with_replacements(spec, _code_points))
    if "png" in formats:
        side = max(float(svg.partition(f' {name}="')[2].partition('"')[0]) for name in ("width", "height"))
        figures["png"] = vl_convert.svg_to_png(svg, scale=min(PNG_SCALE, PNG_PIXELS / side))
    if "pdf" in formats:
        figures["pdf"] = vl_convert.svg_to_pdf(svg)
    return figures


def drawn_length(text: str) -> int:
    """How many characters the text takes in a PNG or PDF."""
    return len(_with_replacements(text, _code_points))


def _code_points(match: re.Match[str]) -> str:
    return f"[U+{' '.join(f'{ord(char):04X}' for char in match[0])}]"


def _with_replacements(value: Any, replace: Callable[[re.Match[str]], str]) -> Any:
    """A copy of a chart's specification, with each stretch of characters that the font lacks replaced."""
    if isinstance(value, dict):
        return {key: _with_replacements(part, replace) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_replacements(part, replace) for part in value]
    if isinstance(value, str) and UNDRAWABLE.search(value):
        return UNDRAWABLE.sub(replace, unicodedata.normalize("NFC", one_line(value)))
    return value
