"""The metrics of the kind `tags`."""

from typing import cast

import numpy as np

from giuria_data_schema.kinds import Answers, Kind
from giuria_data_schema.kinds.tags import TagsKind
from giuria_scorer.metrics.base import Metric, Statistics
from giuria_scorer.metrics.label import micro_f1
from giuria_scorer.metrics.spans import SPAN_F1, match_counts


def token_counts(kind: Kind, gold: Answers, run: Answers) -> Statistics:
    """`match_counts` of the tokens inside spans. A token's type must be right; B and I count alike."""

    def units(answers: Answers) -> np.ndarray:
        items, positions, codes = cast(TagsKind, kind).tagged_tokens(answers)
        return np.column_stack((items, positions, (codes - 1) // 2))

    return match_counts(kind, len(gold), units(gold), units(run))


METRICS = [SPAN_F1, Metric("token_f1", "Token F1", token_counts, micro_f1, needs_every_class=False)]
"""The first is the default."""
