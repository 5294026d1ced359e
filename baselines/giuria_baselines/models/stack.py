"""Stacking: several classifiers combined into one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from giuria_baselines.models.calibration import Calibrated, final_estimator
from giuria_baselines.models.decisions import Goal
from giuria_baselines.posts.frames import Posts
from giuria_baselines.progress import tracked


class Stack(Calibrated):
    """Blends its members' held-out probabilities. Each is a `Calibrated`, or a pipeline that ends in one."""

    def __init__(self, members: Sequence[Any], *, metric: str | Goal = "macro_f1"):
        self.members = members
        self.metric = metric

    def _fit(self, posts: Posts, codes: np.ndarray) -> np.ndarray:
        self.members_ = [clone(member).fit(posts, self.classes_[codes]) for member in tracked(self.members)]
        return np.stack([final_estimator(member).held_out_ for member in self.members_], axis=1)

    def _evidence(self, posts: Posts) -> np.ndarray:
        return np.stack([member.predict_log_proba(posts) for member in tracked(self.members_)], axis=1)
