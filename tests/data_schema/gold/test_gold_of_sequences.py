"""Spans and tags without a task."""

import json

import pytest

from giuria_data_schema.gold.reading import read_gold
from giuria_data_schema.runs.reading import read_run

from ..files import codes, refusal

CONLL = b"Ada\tB-per\nKing\tI-per\nis\tO\n\nRome\tB-loc\nis\tO\n"
TAGS = [["B-per", "I-per", "O"], ["B-loc", "O"]]
LISTS = "".join(json.dumps({"id": id, "label": tags}) + "\n" for id, tags in enumerate(TAGS, 1)).encode()
TAGS_ALONE = b"B-per\nI-per\nO\n\nB-loc\nO\n"


@pytest.mark.parametrize("match", ["id", "position"])
@pytest.mark.parametrize("gold", [CONLL, LISTS, TAGS_ALONE], ids=["CoNLL", "lists", "tags alone"])
def test_any_spelling_of_a_run_fits_any_of_the_gold_if_its_numbers_of_tokens_do(gold, match):
    found = read_gold(gold, kind="tags", match=match)
    assert (found.items.kind.values, found.answers.tolist()) == (("loc", "per"), [(3, 4, 0), (1, 0)])
    for run in (CONLL, LISTS, TAGS_ALONE):
        assert read_run(run, found.items).tolist() == found.answers.tolist()
    assert codes(refusal(read_run, CONLL + b"big\tO\n", found.items)) == ["token-count"]
    assert codes(refusal(read_run, LISTS.replace(b', "I-per"', b""), found.items)) == ["tag-count"]


def test_a_conll_gold_without_its_kind_is_refused_with_the_option():
    refused = refusal(read_gold, CONLL)
    assert codes(refused) == ["conll-file"] and "kind" in str(refused)


@pytest.mark.parametrize("match", ["id", "position"])
def test_a_gold_with_texts_bounds_the_spans_by_their_untrimmed_length(match):
    gold = read_gold(b'id,text,spans\na,"  x\r\ny ","[[5, 7]]"\nb,z,[]\n', kind="spans", match=match)
    assert gold.answers.tolist() == [((5, 7, 0),), ()]
    assert codes(refusal(read_run, b"a\t[7]\nb\t[]\n", gold.items)) == ["span-past-end"]
