import json
from datetime import date, timedelta

import numpy as np
import pytest

from giuria_data_schema.tables.writing import csv_text

AREAS = ("Valle d'Aosta/Vallée d'Aoste", "Friuli-Venezia Giulia", "Lombardia", "Molise")


def square(x, y=45):
    return [[[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1], [x, y]]]


@pytest.fixture
def boundaries():
    features = [
        {
            "type": "Feature",
            "properties": {"code": f"0{n}", "name": name},
            "geometry": {"type": "Polygon", "coordinates": square(8 + n)},
        }
        for n, name in enumerate(AREAS, 1)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


@pytest.fixture
def posts():
    """Synthetic. Authors 0-11 and 12-23 are two cliques; 24-32 are nine, alone in Molise and in a third."""
    random = np.random.default_rng(0)
    rows = []
    for n in range(33 * 13):
        author = n % 33
        hateful = author < 12 and random.random() < 0.7
        words = [*random.choice(["sole", "mare", "treno", "piazza", "della"], 4), *["zorgo", "via"] * hateful]
        place = ["VALLE D’AOSTA", "friuli", "Molise"][author // 12] if n else "<img src=x onerror=alert(1)>"
        day = date(2023, 1, 1) + timedelta(n % 180)
        target = ["zorghi", "zorghi|Vesni", "vesni"][n % 3]
        rows.append(
            [f"@account{author % 2} " + " ".join(words), int(hateful), day, f"user-{author}", target, place]
        )
    return csv_text(["text", "label", "created_at", "author", "target", "region"], rows).encode()


@pytest.fixture
def edges():
    pairs = [(a, b) for a in range(33) for b in range(a) if a // 12 == b // 12] + [(0, 12)]
    return csv_text(["source", "target"], [(f"user-{a}", f"user-{b}") for a, b in pairs]).encode()
