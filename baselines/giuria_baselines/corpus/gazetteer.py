"""Matching places, as people write them, to the areas of a boundaries file."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from giuria_baselines.corpus.boundaries import Shape

_FILLER = frozenset(
    "provincia prov province regione region autonoma autonomous citta metropolitana metropolitan city "  # noqa: SIM905
    "di del della dell nell d e ed of the and".split()
)
_OTHER_NAMES = dict(
    pair.split(":")
    for pair in "lombardy:lombardia piedmont:piemonte tuscany:toscana sicily:sicilia sardinia:sardegna "  # noqa: SIM905
    "apulia:puglia puglie:puglia latium:lazio abruzzi:abruzzo lucania:basilicata aostavalley:valleaosta "
    "valaosta:valleaosta aosta:valleaosta trentinosouthtyrol:trentinoaltoadige rome:roma milan:milano "
    "turin:torino naples:napoli florence:firenze venice:venezia genoa:genova padua:padova mantua:mantova "
    "syracuse:siracusa romacapitale:roma".split()
)


def place_key(name: str) -> str:
    """A name without accents, letter case, punctuation, or words such as "provincia di"."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    if code := re.fullmatch(r"\s*0*(\d+)(?:\.0+)?\s*", bare):
        return code[1]
    words = re.findall(r"[^\W_]+", bare)
    key = "".join([word for word in words if word not in _FILLER] or words)
    return _OTHER_NAMES.get(key, key)


@dataclass(frozen=True)
class Area:
    name: str
    shapes: list[Shape]


class Gazetteer:
    """The areas that the values of one property make, each known by any name or code that is its alone."""

    def __init__(self, shapes: Sequence[Shape], level: str):
        groups: dict[str, list[Shape]] = {}
        for shape in shapes:
            groups.setdefault(shape.properties.get(level, ""), []).append(shape)
        # A province's properties name its region too. Only those that tell the areas apart name an area.
        values = {
            key: [{shape.properties.get(key, "") for shape in members} for members in groups.values()]
            for key in dict.fromkeys(key for shape in shapes for key in shape.properties)
        }
        own = {
            key: names
            for key, sets in values.items()
            if all(len(each) == 1 for each in sets)
            and (len(set(names := [min(each) for each in sets])) > 0.9 * len(groups) or key == level)
        }
        title = max(
            own, key=lambda key: (_worded(own[key]), bool(re.search("nam|nom|den", key, re.I)), key == level)
        )
        self.areas = [Area(name, members) for name, members in zip(own[title], groups.values(), strict=True)]
        named = [(name, area) for names in own.values() for area, name in enumerate(names) if name]
        self._exact = _unambiguous((part, area) for name, area in named for part in {name, *name.split("/")})
        self._short = _unambiguous(
            (re.split("-| e ", name)[0], area) for name, area in named if name[0].isalpha()
        )

    def find(self, place: str) -> int | None:
        """The area with this name, or with the name before a comma, a bracket or a slash."""
        keys = (place_key(place), place_key(re.split("[,(/]", place)[0]))
        return next((self._exact[key] for key in keys if key in self._exact), None)

    def guess(self, place: str) -> int | None:
        """The one area whose name starts so, as Friuli does, or differs by a slip of the keyboard."""
        key = place_key(place)
        if len(key) < 5 or not key.isalpha():
            return None
        if key in self._short:
            return self._short[key]
        near = {self._exact[name] for name in get_close_matches(key, self._exact, cutoff=0.88)}
        return near.pop() if len(near) == 1 else None


def _worded(names: Sequence[str]) -> bool:
    return sum(len(name) > 3 and not any(map(str.isdigit, name)) for name in names) > len(names) / 2


def _unambiguous(names: Iterable[tuple[str, int]]) -> dict[str, int]:
    areas: dict[str, set[int]] = {}
    for name, area in names:
        areas.setdefault(place_key(name), set()).add(area)
    return {key: min(found) for key, found in areas.items() if key and len(found) == 1}
