"""Reads a flat list or object in a cell, written as JSON or as Python and NumPy print it."""

import json
import re

_DECODE = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=tuple).decode
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_CALL = re.compile(r"(?s)(?:array|tensor|frozenset|set|list)\((.*?)(?:, ?(?:dtype|device)=[^()]*+)?\)")
_TOKEN = re.compile(
    rf"""\s*+(?:np\.\w++\(({_QUOTED}|[^()]*+)\)|({_QUOTED})|([^,;:'"\[\]{{}}()]++))\s*+([,;:]?)"""
)
_CLOSING = {"[": "]", "(": ")", "{": "}"}


def flat_literal(cell: str) -> list[str] | dict[str, str] | None:
    """The texts in a list, tuple, set or array, or in an object. None for anything else.

    Numbers stay as they are written. Nesting and repeated keys are not read.
    """
    if call := _CALL.fullmatch(cell):
        cell = call[1] or "[]"
    if len(cell) < 2 or _CLOSING.get(cell[0]) != cell[-1]:
        return None
    try:
        content = _DECODE(cell)
    except (ValueError, RecursionError):
        return _printed(cell[1:-1].strip())
    if isinstance(content, list):
        return _texts(content)
    values = _texts([value for _, value in content])
    return None if values is None else _object([key for key, _ in content], values)


def _texts(entries: list[object]) -> list[str] | None:
    if not all(isinstance(entry, str | bool) for entry in entries):
        return None
    return [str(entry).strip() for entry in entries]


def _object(keys: list[str], values: list[str]) -> dict[str, str] | None:
    return dict(zip(keys, values, strict=True)) if len(set(keys)) == len(keys) else None


def _printed(inside: str) -> list[str] | dict[str, str] | None:
    """What stands between the brackets: entries parted by commas, semicolons or, as in NumPy, by spaces."""
    if not re.search(r"""['"(:\[{]""", inside) and (";" in inside or "," not in inside):
        if ";" in inside:  # The commas may then be decimal ones.
            return [entry.strip() for entry in inside.split(";")]
        return inside.split() if re.fullmatch(r"(?:[-+.\deE\s]|nan|inf)*+", inside) else [inside]
    entries, marks, position = [], [], 0
    while position < len(inside):
        if not (token := _TOKEN.match(inside, position)):
            return None
        entries.append(_unquoted(token[1] or token[2] or token[3] or ""))
        marks.append(token[4])
        position = token.end()
    colons = [mark == ":" for mark in marks]
    if not any(colons):
        return entries
    return _object(entries[::2], entries[1::2]) if colons == [True, False] * (len(marks) // 2) else None


def _unquoted(token: str) -> str:
    return (re.sub(r"\\(.)", r"\1", token[1:-1]) if token[:1] in ("'", '"') else token).strip()
