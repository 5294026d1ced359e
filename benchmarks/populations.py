"""Synthetic populations of items and systems, from which the statistical benchmarks draw test sets."""

from dataclasses import dataclass

import numpy as np

from giuria_data_schema.gold.items import Gold, Items
from giuria_data_schema.kinds import Answers, Kind, LabelKind

# An item's chance of an error follows this beta distribution, so systems err on the same items, as real
# ones do.
DIFFICULTY = (1, 3)


@dataclass(frozen=True)
class Population:
    """On an item that it gets wrong, a system gives another class, in proportion to the classes' shares."""

    name: str
    items: int
    shares: tuple[float, ...]
    every_class: bool = False
    """Whether a test set is made to hold each class at least once, as one without declared labels does."""

    def __str__(self) -> str:
        return f"{self.items:,} items, {self.name}" + ", none absent" * self.every_class

    @property
    def classes(self) -> int:
        return len(self.shares)

    @property
    def kind(self) -> LabelKind:
        return LabelKind(tuple(map(str, range(self.classes))))

    def draw(self, systems: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A test set's gold as [item], and the runs of equally good systems as [system, item]."""
        gold = rng.choice(self.classes, self.items, p=self.shares)
        if self.every_class:
            gold[: self.classes] = np.arange(self.classes)
        wrong = rng.random((systems, self.items)) < rng.beta(*DIFFICULTY, self.items)
        # A point on the line of cumulative shares, from which the gold class's stretch is cut out.
        ends, own = np.cumsum(self.shares), np.array(self.shares)[gold]
        points = rng.random(wrong.shape) * (1 - own)
        others = np.searchsorted(ends[:-1], points + own * (points >= ends[gold] - own), "right")
        return gold, np.where(wrong, others, gold)

    def confusion(self) -> np.ndarray:
        """The share of each [gold, predicted] pair in an endless test set."""
        shares, errors = np.array(self.shares), DIFFICULTY[0] / sum(DIFFICULTY)
        matrix = errors * np.outer(shares / (1 - shares), shares)
        np.fill_diagonal(matrix, (1 - errors) * shares)
        return matrix


def synthetic_gold(answers: Answers, kind: Kind) -> Gold:
    """A gold in which every item is scored."""
    items = Items(list(map(str, range(len(answers)))), "id", "label", kind)
    return Gold(items, answers, np.ones(len(answers), bool))


def binary(items: int, positive: float) -> Population:
    return Population(f"{positive:.0%} positive", items, (1 - positive, positive))


def skewed(items: int, classes: int, exponent: float = 1, *, every_class: bool = False) -> Population:
    """Zipf's law: the share of the k-th class is proportional to k to the power of minus `exponent`."""
    shares = np.arange(1.0, classes + 1) ** -exponent
    return Population(f"{classes} classes, Zipf {exponent}", items, tuple(shares / shares.sum()), every_class)


# The shares of HaSpeeDe 3's political and religious test sets.
COMMON_CLASSES = [binary(items, positive) for positive in (0.5, 0.16) for items in (200, 1_000, 5_000)]
RARE_CLASSES = [
    binary(200, 0.02),
    binary(1_000, 0.01),
    skewed(300, 14, 1.5),
    skewed(1_000, 30, 1.5),
    skewed(1_000, 100),
    skewed(1_000, 200),
    skewed(1_000, 200, 1.5),
    skewed(1_000, 100, every_class=True),
    skewed(1_000, 200, every_class=True),
]
