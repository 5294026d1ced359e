"""Boundaries from TopoJSON or GeoJSON, flattened onto a small grid for drawing."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from giuria_data_schema.errors import Message, Problem, TooLarge, refuse

GRID = 1000
MOST_POINTS = 60_000
MOST_SHAPES = 10_000
MOST_BYTES = 200_000_000

Ring = np.ndarray


@dataclass(frozen=True)
class Shape:
    """Rings on a grid of about `GRID` units, with y pointing down, and the file's properties as text."""

    properties: dict[str, str]
    polygons: list[list[Ring]]


def read_boundaries(source: str | os.PathLike[str] | bytes, *, name: str | None = None) -> list[Shape]:
    if not isinstance(source, bytes):
        name = name or os.fspath(source)
        with Path(source).open("rb") as file:
            source = file.read(MOST_BYTES + 1)
    cause = Message("Boundaries are limited to %(shapes)s shapes and 200 MB.", shapes=f"{MOST_SHAPES:,}")
    too_large = TooLarge(Problem("boundaries-too-large", cause, Message("Simplify them.")), source=name)
    if len(source) > MOST_BYTES:
        raise too_large
    try:
        document = json.loads(source)
        shapes = _topology(document) if document["type"] == "Topology" else _features(document)
        flat = _flatten([shape for shape in shapes if shape.polygons])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise refuse(
            "bad-boundaries",
            Message("This is not a TopoJSON or GeoJSON file of polygons."),
            Message(
                "Export the boundaries in one of those formats, with a name among each area's properties."
            ),
            source=name,
        ) from error
    if len(flat) > MOST_SHAPES:
        raise too_large
    return flat


def _polygons(geometry: dict[str, Any] | None, key: str) -> list[Any]:
    kind = geometry and geometry.get("type")
    if geometry and kind == "GeometryCollection":
        return [polygon for part in geometry["geometries"] for polygon in _polygons(part, key)]
    if geometry and kind in ("Polygon", "MultiPolygon"):
        return [geometry[key]] if kind == "Polygon" else geometry[key]
    return []


def _properties(feature: dict[str, Any]) -> dict[str, str]:
    given = {"id": feature.get("id")} | (feature.get("properties") or {})
    # Codes that came through a shapefile are often floats.
    given |= {
        key: int(value) for key, value in given.items() if isinstance(value, float) and value.is_integer()
    }
    return {key: str(value) for key, value in given.items() if isinstance(value, str | int) and value != ""}


def _features(document: dict[str, Any]) -> list[Shape]:
    return [
        Shape(
            _properties(feature),
            [
                [np.array([point[:2] for point in ring], float) for ring in polygon]
                for polygon in _polygons(feature["geometry"], "coordinates")
            ],
        )
        for feature in document.get("features", [document])
    ]


def _topology(document: dict[str, Any]) -> list[Shape]:
    arcs = [np.array([point[:2] for point in arc], float) for arc in document["arcs"]]
    if transform := document.get("transform"):
        arcs = [arc.cumsum(axis=0) * transform["scale"] + transform["translate"] for arc in arcs]

    def ring(indices: list[int]) -> Ring:
        return np.vstack([arcs[index] if index >= 0 else arcs[~index][::-1] for index in indices])

    # A file may hold several levels. The finest can stand for the others, whose names it usually carries.
    levels = [
        [
            Shape(
                _properties(geometry), [list(map(ring, polygon)) for polygon in _polygons(geometry, "arcs")]
            )
            for geometry in level.get("geometries", [level])
        ]
        for level in document["objects"].values()
    ]
    return max(levels, key=lambda shapes: sum(bool(shape.polygons) for shape in shapes))


def _flatten(shapes: list[Shape]) -> list[Shape]:
    points = np.vstack([ring for shape in shapes for polygon in shape.polygons for ring in polygon])
    low, high = points.min(axis=0), points.max(axis=0)
    if not np.isfinite(points).all() or (high == low).any():
        raise ValueError("the shapes have no extent")
    # Degrees of longitude narrow towards the poles. Coordinates in metres are already flat.
    degrees = np.abs(points).max() <= 360
    stretch = np.array([np.cos(np.radians((low[1] + high[1]) / 2)) if degrees else 1, -1])
    scale = stretch * GRID / np.abs((high - low) * stretch).max()
    corner = np.array([low[0], high[1]])
    for step in (1, 2, 4, 8, 16, 32):
        flat = [Shape(shape.properties, _snap(shape.polygons, corner, scale, step)) for shape in shapes]
        if sum(len(ring) for shape in flat for polygon in shape.polygons for ring in polygon) <= MOST_POINTS:
            break
    return flat


def _snap(polygons: list[list[Ring]], corner: np.ndarray, scale: np.ndarray, step: int) -> list[list[Ring]]:
    """Round to the grid and drop repeated points. Neighbours round alike, so their borders still meet."""

    def snap(ring: Ring) -> Ring:
        points = np.rint((ring - corner) * scale / step).astype(int) * step
        return points[np.r_[True, (points[1:] != points[:-1]).any(axis=1)]]

    snapped = [list(map(snap, polygon)) for polygon in polygons]
    visible = [
        [outer, *(hole for hole in holes if len(hole) > 3)] for outer, *holes in snapped if len(outer) > 3
    ]
    return visible or [snapped[0][:1]]
