"""Reads JSON and JSON Lines as grids: records, rows, columns, or an object from id to label."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from typing import Any

import numpy as np

from ..errors import Message, Problem, Refusal, excerpt
from ..limits import MB, MOST_COLUMNS, Limits, too_many_json_values
from .cells import Column, Grid
from .column_names import is_familiar_header
from .layout import Layout, Part
from .spreadsheet_cells import cell_text
from .text import not_a_table
from .uniform_json import UniformRecords, uniform_records

_ROWS_AT_ONCE = 10_000
_BYTES_PER_VALUE = 64
"""What a parsed value takes in memory, and so what it counts for against the limit."""
_BYTES_PER_STREAMED_VALUE = 16
"""The same for JSON Lines, whose values are not all held at once but take as long to parse."""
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
    """The rows of the text, in batches. The keys of objects are the header; arrays state none."""
    values = _values(blocks, name, limits)
    keys: dict[str, None] = {}
    try:
        first = list(islice(values, 2))
        is_document = len(first) == 1 and not isinstance(first[0][1], UniformRecords)
        values = _document_records(*first[0]) if is_document else chain(first, values)
        for batch in _batches(values):
            line, uniform = batch[0]
            if isinstance(uniform, UniformRecords):
                keys.update(dict.fromkeys(uniform.keys))
                if tuple(keys) == uniform.keys:
                    yield uniform.grid, Layout(uniform.keys, 0)
                    continue
                batch = list(_parse(uniform.block.decode(), line, name, in_array=False))
            lines = [line for line, _ in batch]
            if not keys and not any(isinstance(value, list) for _, value in batch):
                batch = [(line, [value]) for line, value in batch]  # Bare values are one column.
            if not keys and all(type(value) is list for _, value in batch):
                yield Grid.of([list(map(_text, value)) for _, value in batch], lines), None
                continue
            records = [_record(value, line, name) for line, value in batch]
            keys.update(dict.fromkeys(chain.from_iterable(records)))
            yield _records_part(records, lines, tuple(islice(keys, MOST_COLUMNS + 1)), name, limits)
    except RecursionError:
        raise not_a_table(Message("deeply nested JSON"), name) from None


def _batches(values: Iterator[tuple[int, Any]]) -> Iterator[list[tuple[int, Any]]]:
    """The values in lists. A block of uniform records is a list by itself."""
    for is_uniform, group in groupby(values, lambda value: type(value[1]) is UniformRecords):
        while batch := list(islice(group, 1 if is_uniform else _ROWS_AT_ONCE)):
            yield batch


def _records_part(
    records: Sequence[dict[str, Any]],
    lines: Sequence[int],
    keys: tuple[str, ...],
    name: str | None,
    limits: Limits,
) -> Part:
    """The records as rows with a cell for each of the `keys`."""
    _refuse_too_many_values(len(keys) * len(records), name, limits)
    cells = Column.of([_text(record.get(key)) for record in records for key in keys or [""]])
    row_starts = np.arange(len(records) + 1) * max(len(keys), 1)
    return Grid(cells, row_starts, np.array(lines, np.intp)), Layout(keys, 0)


def _values(blocks: Iterator[bytes], name: str | None, limits: Limits) -> Iterator[tuple[int, Any]]:
    """Each record of JSON Lines, or each element of an array, with the line on which it starts."""
    head = next(blocks)
    opening = re.match(rb"(?:\s++|(?:#|//|```)[^\n]*+)*+(.*)", head)
    first_line = opening[1].rstrip() if opening else b""
    in_array = re.match(rb"\[\s*([\[{]|\]?$)", first_line) is not None
    is_json_lines = not in_array and first_line.endswith((b"}", b"]"))
    blocks = chain([head], blocks)
    line, values = 1, 0
    for block in blocks if is_json_lines else [_document(blocks, name, limits)]:
        in_block = _value_count(block)
        _refuse_too_many_values(in_block, name, limits)
        values += in_block
        if values * _BYTES_PER_STREAMED_VALUE > limits.unpacked_bytes:
            raise too_many_json_values(limits.unpacked_bytes // _BYTES_PER_STREAMED_VALUE, name)
        if is_json_lines and (uniform := uniform_records(block, line)):
            yield line, uniform
        else:
            yield from _parse(block.decode(), line, name, in_array=in_array)
        line += block.count(b"\n")


def _parse(text: str, line: int, name: str | None, *, in_array: bool) -> Iterator[tuple[int, Any]]:
    """The values in a text that starts on `line`, with their lines. `in_array` opens the outer arrays."""
    offset = counted = 0
    array_is_open = False
    while (offset := _BETWEEN.match(text, offset).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, offset)
        counted = offset
        if in_array and text[offset] == ("]" if array_is_open else "["):
            offset, array_is_open = offset + 1, not array_is_open
            continue
        try:
            value, offset = _DECODER.raw_decode(text, offset)
        except json.JSONDecodeError as error:
            raise _bad_json(error.msg, line + text.count("\n", counted, error.pos), name) from None
        yield line, value
    if array_is_open:
        raise _bad_json("Expecting ']'", line + text.count("\n", counted) - 1, name)


def _refuse_too_many_values(values: int, name: str | None, limits: Limits) -> None:
    """Refuses to hold that many parsed values at once, if they would take more than the limit."""
    if values > (most := max(limits.unpacked_bytes, 10 * MB) // _BYTES_PER_VALUE):
        raise too_many_json_values(most, name)


def _document(blocks: Iterable[bytes], name: str | None, limits: Limits) -> bytes:
    """The blocks joined, unless they hold too many values to parse at once."""
    kept, values = [], 0
    for block in blocks:
        values += _value_count(block)
        _refuse_too_many_values(values, name, limits)
        kept.append(block)
    return b"".join(kept)


def _value_count(block: bytes) -> int:
    """At least as many as the block has values, found without parsing it."""
    return len(block) - len(block.translate(None, b",[{"))


def _bad_json(reason: str, line: int, name: str | None) -> Refusal:
    cause = Message("This is not valid JSON (%(reason)s).", reason=reason)
    fix = Message("Write one object a line, or one array of objects.")
    return Refusal(Problem("bad-json", cause, fix, lines=(line,)), source=name)


def _document_records(line: int, document: Any) -> Iterator[tuple[int, Any]]:
    """The records of a file that is one JSON value. With no lines to name, they are numbered from 1."""
    if isinstance(document, _Object):
        return enumerate(_object_records(document), 1)
    if (
        type(document) is list
        and len(document) > 2
        and not any(isinstance(value, list) for value in document)
    ):
        return enumerate(document, 1)
    return iter([(line, document)])


def _object_records(document: _Object) -> Iterable[Any]:
    """The records or rows in an object, in any of the shapes that people and pandas write."""
    content = dict(document)
    if isinstance(content.get("text"), str):  # JSON Lines with one record, whose lists are its cells.
        return [document]
    arrays = [value for value in content.values() if type(value) is list]
    tables = [array for array in arrays if array and isinstance(array[0], list)]
    if len(tables) == 1:  # {"data": [rows]}, perhaps with "columns".
        return [content["columns"], *tables[0]] if type(content.get("columns")) is list else tables[0]
    keys_are_names = is_familiar_header(list(content))
    lengths = set(map(len, arrays))
    if len(arrays) == len(document) and len(lengths) == 1 and (keys_are_names or min(lengths) >= len(arrays)):
        return (
            _Object(zip(content, row, strict=True)) for row in zip(*arrays, strict=True)
        )  # An array a column.
    if document and all(isinstance(value, _Object) for _, value in document):
        return _transposed(document) if keys_are_names else (_with_id(key, value) for key, value in document)
    if keys_are_names:
        return [document]
    return (_Object([("id", key), ("label", value)]) for key, value in document)


def _with_id(key: str, record: _Object) -> _Object:
    return record if "id" in dict(record) else _Object([("id", key), *record])


def _transposed(columns: _Object) -> list[_Object]:
    """What pandas writes by default: each column is an object from the frame's index to its cells."""
    rows: dict[str, _Object] = {}
    for column, cells in columns:
        for key, cell in cells:
            rows.setdefault(key, _Object([("", key)] if len(columns) == 1 else [])).append((column, cell))
    return list(rows.values())


def _record(value: Any, line: int, name: str | None) -> dict[str, Any]:
    """The object as a dict. Refuses any other value, and a repeated key."""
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
