"""Synthetic columns that give labels away only together, each in a way that just one search finds."""

import numpy as np
import pytest

from giuria_data_schema.checks.column_leaks import column_leaks
from giuria_data_schema.tables.cells import Column


def large_leaks(codes, **columns):
    cells = {name: Column.of(map(str, values)) for name, values in columns.items()}
    return [names for names, leak in column_leaks(cells, codes) if leak.is_large]


def test_a_vote_of_three_annotators_on_many_classes():
    draw = np.random.default_rng(0)
    codes, dissenter = draw.integers(18, size=900), draw.integers(3, size=900)
    wrong = (codes + draw.integers(1, 18, size=900)) % 18
    a, b, c = ([f"class {code}" for code in np.where(dissenter == n, wrong, codes)] for n in range(3))
    assert large_leaks(codes, a=a, b=b, c=c) == [["a", "b", "c"]]


def test_the_largest_of_many_counts():
    counts = np.random.default_rng(0).integers(10_000, size=(16, 800))
    columns = {f"class{number}": values for number, values in enumerate(counts)}
    assert large_leaks(counts.argmax(0), **columns) == [list(columns)]


def test_a_pair_with_thirty_categories():
    draw = np.random.default_rng(0)
    forum, flag = draw.integers(30, size=1_200), (draw.random(1_200) < 0.35).astype(int)
    assert large_leaks((forum + flag) % 2, forum=[f"f{n}" for n in forum], flag=flag) == [["forum", "flag"]]


@pytest.mark.parametrize("combine", [np.subtract, np.divide])
def test_a_band_of_a_difference_or_a_ratio(combine):
    a, b = np.random.default_rng(0).uniform(1, 100, size=(2, 600))
    low, high = np.quantile(combine(a, b), [0.1, 0.3])
    codes = ((low < combine(a, b)) & (combine(a, b) < high)).astype(np.intp)
    assert large_leaks(codes, a=a, b=b) == [["a", "b"]]


def test_every_joint_value_of_a_pair_is_its_own_group():
    a, b = np.random.default_rng(0).integers(3, size=(2, 600))
    assert large_leaks((a + b) % 3, a=np.array(list("xyz"))[a], b=np.array(list("pqr"))[b]) == [["a", "b"]]
