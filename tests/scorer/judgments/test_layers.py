import json

from giuria_scorer.judgments.layers.summary import summarise_layers
from giuria_scorer.judgments.scheme import read_scheme


def test_the_published_shares_of_the_italian_hate_speech_corpus(giuria, shared):
    result = json.loads(giuria("layers", shared / "data/ihsc/labels.tsv", "--format", "json").stdout)
    assert result["layers"]["hs"]["counts"]["yes"] == 1291
    shares = {o["layer"]: round(100 * o["share"], 2) for o in result["cooccurrence"] if o["given"] == "hs"}
    assert shares == {"stereotype": 67.78, "offensiveness": 65.84, "aggressiveness": 57.63, "irony": 14.25}


def test_blank_cells_count_in_no_share():
    data = b"id,hs,offensiveness\n1,yes,weak\n2,yes,no\n3,yes,\n4,no,no\n"
    summary = summarise_layers(data, scheme=read_scheme("ihsc"))
    assert summary.counts["offensiveness"] == {"no": 2, "weak": 1, "strong": 0}
    assert [(overlap.items, overlap.share) for overlap in summary.overlaps] == [(2, 0.5), (1, 1.0)]
    assert summary.crossed["hs"]["yes"]["offensiveness"] == {"no": 1, "weak": 1, "strong": 0}


def test_chart(giuria, tmp_path):
    (tmp_path / "gold.csv").write_text("id,hs,irony\n1,yes,yes\n2,yes,no\n3,no,no\n4,no,no\n")
    assert "50.00%" in giuria("layers", "gold.csv", "--out", "layers.svg").stdout
    assert "25.0% (1)" in (tmp_path / "layers.svg").read_text()
