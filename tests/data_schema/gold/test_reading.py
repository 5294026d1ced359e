"""A gold file without a task gives its items and classes, or is refused for its cause."""

import pytest

from giuria_data_schema.gold.reading import read_gold

from ..files import codes, refusal


def test_gold_finds_its_columns_and_labels():
    gold = read_gold(
        b"key,part,label,text\na,x,Hate,t\nb,y,none,t\nc,x,hate,t\n", where={"part": "X"}, columns=["text"]
    )
    assert (gold.items.ids, gold.items.labels, gold.answers.tolist()) == (
        ["a", "c"],
        ("Hate", "none"),
        [0, 0],
    )
    assert gold.columns == {"text": ["t", "t"]}
    assert read_gold(b"k,hs\na,10\nb,2.0\nc,2").items.labels == ("2", "10")
    assert read_gold(b",id,hs\n0,a,1\n1,b,0").items.ids == ["a", "b"]
    assert read_gold(b"71,1\n72,0\n73,0").items.ids == ["71", "72", "73"]
    assert read_gold(b"a,yes\nb,no\nc,yes").items.ids == ["a", "b", "c"]
    assert read_gold(b"post,hate\na,hate\nb,none").items.ids == ["a", "b"]


@pytest.mark.parametrize(
    ("gold", "options", "code"),
    [
        (b"id,hs,irony\n1,0,1", {}, "ambiguous-label"),
        (b"label,a,b\n0,1,2", {}, "ambiguous-id"),
        (b"id,hs\n1,0\n1,0", {}, "repeated-id"),
        (b"id,hs\n1,0\n2,NA", {}, "stray-label"),
        (b"id,hs\n,0\n,1", {}, "empty-id"),
        (b"id,hs\n1.2E+17,0\n1.3E+17,1", {}, "damaged-ids"),
        (b"id,hs\n1357444793404700000,0\n1357322378943090000,1\n1357322378943190000,1", {}, "damaged-ids"),
        (b"id,hs\n1,0", {"label": "irony"}, "missing-column"),
        (b"id,label,part\n1,0,a", {"where": {"part": "b"}}, "empty-filter"),
        (b"id,hs\n", {}, "no-rows"),
    ],
)
def test_bad_gold_is_refused(gold, options, code):
    assert codes(refusal(read_gold, gold, **options)) == [code]
