import pytest

from giuria_baselines.progress import reporting, step, tracked


def test_nested_loops_share_one_rising_figure():
    seen = []
    with reporting(lambda done, total: seen.append(done / total)):
        with step(0.5):
            for _ in tracked("ab", 1):
                list(tracked("cd", 0.5))
        for _ in tracked("ef"):
            break
    assert seen == pytest.approx([0.062, 0.125, 0.25, 0.312, 0.375, 0.5, 1])
