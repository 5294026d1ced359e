"""The metrics of spans and tags, against seqeval, scikit-learn and brute force."""

import numpy as np
import pytest
from seqeval import metrics as seqeval
from sklearn.metrics import f1_score

from giuria_data_schema.kinds.spans import SpansKind
from giuria_data_schema.kinds.tags import TagsKind
from giuria_scorer.metrics import find_metric
from giuria_scorer.metrics.label import f1

TYPES = ("a", "b", "c")
TAGS, SPANS = TagsKind(TYPES), SpansKind(TYPES)


def score(kind, name, gold, run):
    return find_metric(name, kind).score(kind, kind.pack(gold), kind.pack(run))


def drawn_tags(seed):
    """Synthetic gold and run, in which an I follows every other tag somewhere."""
    rng = np.random.default_rng(seed)
    gold = [rng.choice(7, rng.integers(1, 9), p=[0.3, 0.1, 0.2, 0.05, 0.15, 0.1, 0.1]) for _ in range(200)]
    run = [np.where(rng.random(len(one)) < 0.3, rng.integers(0, 6, len(one)), one) for one in gold]
    return [[tuple(one.tolist()) for one in side] for side in (gold, run)]


def named(answers):
    return [[TAGS.tags[code] for code in answer] for answer in answers]


@pytest.mark.parametrize("seed", range(3))
def test_span_f1_of_tags_is_seqevals_in_all_and_by_type(seed):
    gold, run = drawn_tags(seed)
    assert score(TAGS, "span_f1", gold, run) == pytest.approx(seqeval.f1_score(named(gold), named(run)))
    statistics = find_metric("span_f1", TAGS).statistics(TAGS, TAGS.pack(gold), TAGS.pack(run))
    by_type = seqeval.f1_score(named(gold), named(run), average=None)
    assert f1(statistics.totals(np.ones(len(gold)))) == pytest.approx(by_type)


@pytest.mark.parametrize("classes", [TYPES, ("a", "c")])
def test_token_f1_is_the_micro_f1_of_the_tokens_types(classes):
    gold, run = drawn_tags(0)
    types = [[tag[2:] for answer in named(side) for tag in answer] for side in (gold, run)]
    expected = f1_score(*types, labels=classes, average="micro")
    assert score(TAGS.for_track(classes), "token_f1", gold, run) == pytest.approx(expected)


def test_a_span_never_runs_on_into_the_next_item():
    assert score(TAGS, "span_f1", [(1,), (0, 2)], [(1,), (0, 1)]) == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_metrics_of_overlapping_spans_equal_brute_force(seed):
    rng = np.random.default_rng(seed)

    def draw():
        spans = rng.integers([0, 1, 0], [6, 4, 2], (rng.integers(4), 3)).tolist()
        return tuple(sorted({(start, start + length, type) for start, length, type in spans}))

    def dice(one, other):
        return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1

    gold, run = ([draw() for _ in range(300)] for _ in range(2))
    offsets = [
        [{at for start, end, _ in one for at in range(start, end)} for one in side] for side in (gold, run)
    ]
    assert score(SPANS, "char_f1", gold, run) == pytest.approx(np.mean(list(map(dice, *offsets))))
    spans = [{(item, span) for item, one in enumerate(side) for span in one} for side in (gold, run)]
    assert score(SPANS, "span_f1", gold, run) == pytest.approx(dice(*spans))


def test_with_no_span_at_all_char_f1_is_one_and_the_others_are_zero_as_in_conlleval():
    assert [score(SPANS, name, [()], [()]) for name in ("char_f1", "span_f1")] == [1, 0]
    assert [score(TAGS, name, [(0,)], [(0,)]) for name in ("span_f1", "token_f1")] == [0, 0]
