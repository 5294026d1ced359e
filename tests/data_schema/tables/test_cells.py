"""A packed column behaves as the list of its cells, whichever way it takes for their sizes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from giuria_data_schema.tables.cells import Column


@given(st.lists(st.text("01è", max_size=3), min_size=1), st.data())
def test_take_picks_cells(cells, data):
    rows = data.draw(st.lists(st.integers(-1, len(cells) - 1)))
    assert Column.of(cells).take(np.array(rows, int))[:] == [[*cells, ""][row] for row in rows]


@pytest.mark.parametrize("values", [["1", "0"], ["10", "", "1", "è", "01"], ["1", "0", "", "", "yes"]])
def test_a_long_column_factorises_in_order_of_appearance(values):
    cells = [*np.random.default_rng(0).choice(values, 140_000).tolist(), "x"]
    distinct, codes = Column.of(cells).factorised()
    assert distinct == list(dict.fromkeys(cells))
    assert [distinct[code] for code in codes] == cells


@pytest.mark.parametrize("classes", [2, 256, 257, 1000])
def test_narrow_codes_hold_every_class_that_comes_late(classes):
    cells = ["1", "0"] * 40_000 + list(map(str, range(classes)))
    distinct, codes = Column.of(cells).factorised(narrow=True)
    assert [distinct[code] for code in codes] == cells and len(distinct) == classes
    assert codes.itemsize == (1 if classes <= 256 else 4)
