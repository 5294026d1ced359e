"""Model files that a release saved still load, and give the answers that they gave then."""

import json
from pathlib import Path

import pytest

from giuria_baselines import load_model
from tests.baselines.fixtures.make_models import answers

FOLDER = Path(__file__).parent / "fixtures" / "release_0_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_model_predicts_the_same(name, options_for, monkeypatch):
    # A network runs in 16 bits on the processors that can, and so differs a little between machines.
    tolerance = 0.02 if options_for(name).model else 1e-5
    monkeypatch.chdir(FOLDER)
    found, expected = answers(load_model(f"{name}.model")), EXPECTED[name]
    assert found["labels"] == expected["labels"]
    assert found.get("probabilities", []) == pytest.approx(expected.get("probabilities", []), abs=tolerance)
