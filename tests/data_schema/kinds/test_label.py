"""The kind `label` reads the answers of cells without a table."""

import pytest

from giuria_data_schema.kinds import LabelKind
from giuria_data_schema.tables.cells import Column


@pytest.mark.parametrize("container", [list, Column.of])
def test_the_mask_tells_answers_from_other_cells(container):
    kind = LabelKind(("none", "hate", "-1"))
    cells = container(["HATE", "", "-1.0", "hat", "none"])
    answers, valid = kind.answers(cells)
    assert valid.tolist() == kind.is_answer(cells).tolist() == [True, False, True, False, True]
    assert kind.cells(answers[valid]) == ["hate", "-1", "none"]
