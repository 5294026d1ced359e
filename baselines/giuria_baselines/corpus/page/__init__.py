"""The report as one HTML file. Users' text travels as JSON, and the scripts only ever set it as text."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined

from giuria_data_schema.errors import excerpt

MOST_ROWS = 500
MOST_FUNCTION_WORDS = 200


def render_page(views: Mapping[str, Any], notes: Sequence[str]) -> str:
    templates = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    page = templates.get_template("report.html")
    return page.render(report=_bounded(views), notes=notes, vega=_chart_library())


@cache
def _chart_library() -> str:
    """Vega-Lite for the browser. A process that has called this must not fork."""
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")


def _bounded(views: Mapping[str, Any]) -> dict[str, Any]:
    """The views cut to what a page can show, so that its size does not grow with the corpus."""
    function_words = [word for word in views["words"] if word["function_word"]][:MOST_FUNCTION_WORDS]
    kept = {word["word"] for word in function_words} | views["networks"].keys()
    graph, authors = views["graph"], views["authors"]
    return {
        **views,
        "words": [word for word in views["words"] if word["word"] in kept],
        "graph": graph and graph | {"communities": graph["communities"][:MOST_ROWS]},
        "authors": authors and authors | {"authors": authors["authors"][:MOST_ROWS]},
        "maps": [
            view | {"unmatched": list(map(excerpt, view["unmatched"][:MOST_ROWS]))} for view in views["maps"]
        ],
    }
