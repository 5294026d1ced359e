"""Tables that come as values instead of text: JSON, JSON Lines and data frames."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from ..errors import Message, Problem, Refusal, excerpt
from ..limits import MB, MOST_COLUMNS, Limits, too_large
from .cells import Column, Grid
from .column_names import is_familiar_header
from .layout import Layout
from .spreadsheet_cells import cell_text
from .text import not_a_table

Part = tuple[Grid, Layout | None]
"""Rows, with their header if the format states it."""

_ROWS_AT_ONCE = 10_000
_BYTES_PER_VALUE = 64
"""What a parsed value takes in memory, and so what it counts for against the limit."""
_BYTES_PER_STREAMED_VALUE = 16
"""The same for JSON Lines, whose values are not all held at once but take as long to parse."""
_NESTED = frozenset({list, tuple, dict, np.ndarray})
_BETWEEN = re.compile(r"(?:[\s,\x1a]++|(?:#|//|```)[^\n]*+)*+")


class _Object(list[tuple[str, Any]]):
    """A JSON object as its pairs: a dict would hide a repeated id."""


# A number stays the bytes that it is written with: as a float, a long id would lose digits.
_DECODER = json.JSONDecoder(
    parse_int=str.encode,
    parse_float=str.encode,
    parse_constant=str.encode,
    object_pairs_hook=_Object,
    strict=False,
)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def json_parts(blocks: Iterator[bytes], name: str | None, limits: Limits) -> Iterator[Part]:
    values = _values(blocks, name, limits)
    keys: dict[str, None] = {}
    try:
        first = list(islice(values, 2))
        values = _spread(*first[0]) if len(first) == 1 else chain(first, values)
        while batch := list(islice(values, _ROWS_AT_ONCE)):
            lines = [line for line, _ in batch]
            if not keys and not any(isinstance(value, list) for _, value in batch):
                batch = [(line, [value]) for line, value in batch]  # Bare values are one column.
            if not keys and all(type(value) is list for _, value in batch):
                yield Grid.of([list(map(_text, value)) for _, value in batch], lines), None
                continue
            records = [_record(value, line, name) for line, value in batch]
            keys.update(dict.fromkeys(chain.from_iterable(records)))
            names = tuple(islice(keys, MOST_COLUMNS + 1))
            if len(names) * len(batch) * _BYTES_PER_VALUE > max(limits.unpacked_bytes, 10 * MB):
                raise too_large(limits.unpacked_bytes, name)
            cells = Column.of([_text(record.get(key)) for record in records for key in names or [""]])
            firsts = np.arange(len(records) + 1) * max(len(names), 1)
            yield Grid(cells, firsts, np.array(lines, np.intp)), Layout(names, 0)
    except RecursionError:
        raise not_a_table(Message("deeply nested JSON"), name) from None


def _values(blocks: Iterator[bytes], name: str | None, limits: Limits) -> Iterator[tuple[int, Any]]:
    """Each record of JSON Lines, or each element of an array, with the line on which it starts."""
    head = next(blocks)
    opening = re.match(rb"(?:\s++|(?:#|//|```)[^\n]*+)*+(.*)", head)
    start = opening[1].rstrip() if opening else b""
    array = re.match(rb"\[\s*([\[{]|\]?$)", start) is not None
    by_line = not array and start.endswith((b"}", b"]"))
    line, values = 1, 0
    for block in chain([head], blocks) if by_line else [_document(chain([head], blocks), name, limits)]:
        text = _document([block], name, limits).decode()
        if (values := values + _value_count(block)) * _BYTES_PER_STREAMED_VALUE > limits.unpacked_bytes:
            raise too_large(limits.unpacked_bytes, name)
        place = counted = 0
        depth = 0
        while (place := _BETWEEN.match(text, place).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", counted, place)
            counted = place
            if array and text[place] == "[]"[depth]:
                place, depth = place + 1, 1 - depth
                continue
            try:
                value, place = _DECODER.raw_decode(text, place)
            except json.JSONDecodeError as error:
                raise _bad_json(error.msg, line + text.count("\n", counted, error.pos), name) from None
            yield line, value
        line += text.count("\n", counted)
        if depth:
            raise _bad_json("Expecting ']'", line - 1, name)


def _document(blocks: Iterable[bytes], name: str | None, limits: Limits) -> bytes:
    kept, values = [], 0
    for block in blocks:
        values += _value_count(block)
        if values * _BYTES_PER_VALUE > max(limits.unpacked_bytes, 10 * MB):
            raise too_large(limits.unpacked_bytes, name)
        kept.append(block)
    return b"".join(kept)


def _value_count(block: bytes) -> int:
    """At least as many as the block has values, found without parsing it."""
    return len(block) - len(block.translate(None, b",[{"))


def _bad_json(reason: str, line: int, name: str | None) -> Refusal:
    cause = Message("This is not valid JSON (%(reason)s).", reason=reason)
    fix = Message("Write one object a line, or one array of objects.")
    return Refusal(Problem("bad-json", cause, fix, lines=(line,)), source=name)


def _spread(line: int, document: Any) -> Iterator[tuple[int, Any]]:
    """The records of a document that is one object. With no lines to name, they are numbered."""
    if (
        type(document) is list
        and not any(isinstance(value, list) for value in document)
        and len(document) > 2
    ):
        return enumerate(document, 1)
    if not isinstance(document, _Object):
        return iter([(line, document)])
    content = dict(document)
    lists = [value for value in content.values() if type(value) is list]
    tables = [value for value in lists if value and isinstance(value[0], list)]
    lengths = set(map(len, lists))
    familiar = is_familiar_header(list(content))
    records: Iterable[Any]
    if isinstance(content.get("text"), str):  # JSON Lines with one record, whose lists are its cells.
        records = [document]
    elif len(tables) == 1 and type(content.get("columns")) is list:
        records = [content["columns"], *tables[0]]
    elif len(tables) == 1:
        records = tables[0]
    elif len(lists) == len(document) and len(lengths) == 1 and (familiar or min(lengths) >= len(lists)):
        records = (_Object(zip(content, row, strict=True)) for row in zip(*lists, strict=True))
    elif document and all(isinstance(value, _Object) for _, value in document):
        records = _transposed(document) if familiar else (_keyed(key, value) for key, value in document)
    elif familiar:
        records = [document]
    else:
        records = (_Object([("id", key), ("label", value)]) for key, value in document)
    return enumerate(records, 1)


def _keyed(key: str, record: _Object) -> _Object:
    return record if "id" in dict(record) else _Object([("id", key), *record])


def _transposed(columns: _Object) -> list[_Object]:
    """What pandas writes by default: each column is an object from the frame's index to its cells."""
    rows: dict[str, _Object] = {}
    for column, cells in columns:
        for key, cell in cells:
            rows.setdefault(key, _Object([("", key)] if len(columns) == 1 else [])).append((column, cell))
    return list(rows.values())


def _record(value: Any, line: int, name: str | None) -> dict[str, Any]:
    if not isinstance(value, _Object):
        cause = Message("Each record must be a JSON object, with a key for each column.")
        raise Refusal(Problem("bad-record", cause, lines=(line,)), source=name)
    record = dict(value)
    if len(record) < len(value):
        keys = sorted(key for key, _ in value)
        repeated = next(key for key, following in pairwise(keys) if key == following)
        cause = Message("The key “%(key)s” is given twice.", key=excerpt(repeated))
        raise Refusal(Problem("repeated-key", cause, Message("Keep one."), lines=(line,)), source=name)
    return record


def _text(value: Any) -> str:
    """A parsed value as a cell. An array or an object stays JSON text."""
    if type(value) is str:
        return value
    if type(value) is bytes:
        return value.decode()
    return _json_text(value) if isinstance(value, list) else cell_text(value)


def _json_text(value: Any) -> str:
    if isinstance(value, _Object):
        return "{" + ", ".join([f"{_ENCODER.encode(key)}: {_json_text(item)}" for key, item in value]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_json_text, value)) + "]"
    return value.decode() if isinstance(value, bytes) else _ENCODER.encode(value)


def frame_parts(frame: Any) -> Iterator[Part]:
    """A pandas frame or series. Its lines are those of the CSV file that it would make."""
    frame = frame.to_frame() if frame.ndim == 1 else frame
    named_index = any(name is not None and name not in frame.columns for name in frame.index.names)
    if named_index or frame.shape[1] == 1:
        frame = frame.rename_axis([name or "" for name in frame.index.names]).reset_index(
            allow_duplicates=True
        )
    layout = Layout(tuple(map(str, frame.columns)), 1)
    for low in range(0, max(len(frame), 1), 10 * _ROWS_AT_ONCE):
        part = frame.iloc[low : low + 10 * _ROWS_AT_ONCE]
        columns = [_series_texts(part.iloc[:, place]) for place in range(part.shape[1])]
        yield Grid.of(list(zip(*columns, strict=True)), range(low + 2, low + 2 + len(part))), layout


def _series_texts(series: Any) -> list[str]:
    values = series.astype(object).where(series.notna(), None).tolist()
    if series.dtype.kind == "f":
        exact_below = 2 ** (np.finfo(f"f{series.dtype.itemsize}").nmant + 1)
        return [cell_text(value, exact_below) for value in values]
    if _NESTED.isdisjoint(map(type, values)):
        return list(map(cell_text, values))
    return [
        json.dumps(value, ensure_ascii=False, default=_plain) if type(value) in _NESTED else cell_text(value)
        for value in values
    ]


def _plain(value: Any) -> Any:
    """What JSON can hold of a value inside a frame's cell."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
