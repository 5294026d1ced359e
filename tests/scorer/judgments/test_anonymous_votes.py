"""Votes with no annotators: one a row, or in one cell with spaces between them."""

import pytest

from giuria_data_schema.errors import Refusal
from giuria_scorer.judgments.reading import read_judgments

from .test_layouts import ALPHA, JUDGMENTS, VOTES, WORDS, alpha, table


def spaced(header, labels):
    return table(header, [(item, " ".join(labels[vote] for vote in votes)) for item, votes in VOTES.items()])


@pytest.mark.parametrize("header", ["item,votes", "id,label", "id,labels"])
@pytest.mark.parametrize("labels", [WORDS, "012"])
def test_spaces_separate_votes(header, labels):
    assert alpha(spaced(header, labels)) == ALPHA


@pytest.mark.parametrize("labels", [("hate", "not hate", "unsure"), ("fine", "hate speech", "rude")])
def test_spaces_between_votes_and_inside_labels_are_refused(labels):
    with pytest.raises(Refusal, match="Spaces separate the votes"):
        read_judgments(spaced("item,votes", labels))


@pytest.mark.parametrize("header", ["item,label", "tweet_id,hs"])
def test_rows_without_annotators_are_anonymous_votes(header):
    data = table(header, [(item, label) for _, item, _, label in JUDGMENTS])
    assert alpha(data) == ALPHA
    judgments = read_judgments(data)
    assert judgments.anonymous and "no annotators" in str(judgments.read_as.summary)


def test_rows_that_may_be_one_judgments_labels_are_refused():
    data = table("item,label", [(item, label) for item in VOTES for label in WORDS[:2]])
    with pytest.raises(Refusal, match="no column names the annotators"):
        read_judgments(data)
