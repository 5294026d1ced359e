import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import bootstrap
from sklearn.metrics import cohen_kappa_score

from giuria_data_schema.errors import Refusal
from giuria_scorer.judgments.agreement.measuring import measure_agreement
from giuria_scorer.judgments.reading import read_judgments
from giuria_scorer.judgments.scheme import read_scheme

ORDER = {None: ["0", "1", "2", "3"]}


def wide(rows):
    header = ",".join(["item", *(f"person{n}" for n in range(len(rows[0])))])
    lines = [",".join([f"i{n}", *("" if v is None else str(v) for v in row)]) for n, row in enumerate(rows)]
    return "\n".join([header, *lines]).encode()


def measure(data, resamples=0, **options):
    return measure_agreement(read_judgments(data, **options), resamples=resamples).to_dict()


def alpha_by_definition(rows, ordinal):
    units = [unit for row in rows if len(unit := [v for v in row if v is not None]) > 1]
    values = [v for unit in units for v in unit]

    def distance(a, b):
        if not ordinal:
            return a != b
        return (
            sum(min(a, b) <= v <= max(a, b) for v in values) - (values.count(a) + values.count(b)) / 2
        ) ** 2

    observed = sum(distance(*pair) / (len(unit) - 1) for unit in units for pair in permutations(unit, 2))
    expected = sum(
        values.count(a) * values.count(b) * distance(a, b) for a, b in permutations(set(values), 2)
    )
    return pytest.approx(1 - observed * (len(values) - 1) / expected) if expected else None


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("germs-at", [], (None, None, 0.367126)),
        ("germs-at", ["--order", "0-Kein,1-Gering,2-Vorhanden,3-Stark,4-Extrem"], (None, None, 0.635470)),
        ("religious-hate-it", [], (0.653016, 0.652927, 0.653216)),
        ("hatecheck-it", [], (None, 0.807203, 0.807220)),
    ],
)
def test_real_judgments_give_the_reference_values(giuria, shared, name, options, expected):
    path = shared / f"data/judgments/{name}.csv"
    result = json.loads(giuria("agreement", path, *options, "--resamples", 100, "--format", "json").stdout)
    found = [result[key] for key in ("cohen_kappa", "fleiss_kappa", "krippendorff_alpha")]
    assert found == [value and pytest.approx(value, abs=5e-7) for value in expected]
    low, high = result["intervals"]["krippendorff_alpha"]
    assert low < expected[2] < high


@settings(max_examples=60)
@given(st.lists(st.lists(st.none() | st.integers(0, 3), min_size=3, max_size=3), max_size=9), st.booleans())
def test_alpha_follows_its_definition_with_missing_judgments(rows, ordinal):
    rows = [[0, 0, 0], *rows]
    layer = measure(wide(rows), orders=ORDER if ordinal else None)["layers"]["label"]
    assert layer["krippendorff_alpha"] == alpha_by_definition(rows, ordinal)
    assert layer["annotators"][0]["alpha_without"] == alpha_by_definition([row[1:] for row in rows], ordinal)


def test_two_annotators_match_scikit_learn_and_scipy():
    random = np.random.default_rng(1)
    a = random.integers(0, 4, 300)
    b = np.where(random.random(300) < 0.6, a, random.integers(0, 3, 300))
    layer = measure(wide(list(zip(a, b, strict=True))), 2000, orders=ORDER)["layers"]["label"]
    assert layer["cohen_kappa"] == pytest.approx(cohen_kappa_score(a, b))
    for key in ("cohen_kappa", "fleiss_kappa", "krippendorff_alpha"):
        assert [one[key] for one in layer["annotators"]] == pytest.approx([layer[key]] * 2)

    def kappa(x, y):
        chance = np.bincount(x, minlength=4) @ np.bincount(y, minlength=4) / len(x) ** 2
        return ((x == y).mean() - chance) / (1 - chance)

    expected = bootstrap((a, b), kappa, paired=True, method="percentile", n_resamples=2000, random_state=0)
    assert layer["intervals"]["cohen_kappa"] == pytest.approx(list(expected.confidence_interval), abs=0.01)


def test_the_careless_annotator_stands_out():
    random = np.random.default_rng(0)
    rows = [[truth, truth, truth, random.integers(2)] for truth in random.integers(2, size=80)]
    *careful, careless = measure(wide(rows))["layers"]["label"]["annotators"]
    assert careless["cohen_kappa"] < 0.3 < min(one["cohen_kappa"] for one in careful)
    assert careless["alpha_without"] == pytest.approx(1)


@pytest.mark.parametrize("rows", [[[1, 1], [1, 1]], [[0, None], [None, 1]]])
def test_undefined_coefficients_are_null(rows):
    result = measure(wide(rows), 50)
    assert [result[key] for key in ("cohen_kappa", "fleiss_kappa", "krippendorff_alpha")] == [None] * 3


LONG = "item,annotator,hs,irony\n1,1,yes,no\n1,2,yes,yes\n2,1,no,no\n2,2,no,no\n3,1,no,yes\n3,2,yes,yes\n"
BODY = "1,yes,yes,no,yes\n2,no,no,no,no\n3,no,yes,yes,yes\n"


@pytest.mark.parametrize(
    "text",
    [
        "id,hs_1,hs_2,irony_1,irony_2\n" + BODY,
        "id,1:hs,2:hs,1:irony,2:irony\n" + BODY,
        "id,layer,1,2\n1,hs,yes,yes\n2,hs,no,no\n3,hs,no,yes\n1,irony,no,yes\n2,irony,no,no\n3,irony,yes,yes\n",
        LONG.replace("1,2,yes,yes", "1,2, YES ,Yes").replace("item,annotator", "Tweet ID,Worker_ID"),
        LONG + "3,2,yes,yes\n4,1,NA,\n",
    ],
)
def test_every_layout_gives_the_same_result(text):
    assert measure(text.encode(), 50)["layers"] == measure(LONG.encode(), 50)["layers"]


def test_a_header_that_reads_two_ways_needs_the_layers_named():
    data = ("id,hs_anna,hs_bruno,irony_anna,irony_bruno\n" + BODY).encode()
    with pytest.raises(Refusal, match="--label"):
        read_judgments(data)
    for options in ({"layers": ["hs", "irony"]}, {"scheme": read_scheme("ihsc")}):
        judgments = read_judgments(data, **options)
        assert (judgments.annotators, list(judgments.layers)) == (("anna", "bruno"), ["hs", "irony"])


def test_text_is_not_an_annotator():
    judgments = read_judgments(b"id,text,anna,bruno\n1,ciao,0,1\n2,buona sera,1,1.0\n")
    assert (judgments.annotators, judgments.layers["label"].values) == (("anna", "bruno"), ("0", "1"))
    assert "text" in str(judgments.notes[0])


def test_a_changed_mind_is_never_settled_silently():
    data = b"item,annotator,label\n1,a,no\n1,b,yes\n1,a,yes\n"
    with pytest.raises(Refusal) as refusal:
        read_judgments(data)
    assert refusal.value.problems[0].lines == (2, 4)
    assert measure(data, repeated="first")["observed_agreement"] == 0
    assert measure(data, repeated="last")["observed_agreement"] == 1


def test_a_label_outside_the_order_is_refused_with_its_line(giuria, tmp_path):
    (tmp_path / "j.csv").write_text("item,annotator,label\n1,a,low\n1,b,hihg\n")
    result = giuria("agreement", "j.csv", "--order", "low,high")
    assert result.exit_code == 1
    assert "Line 3" in result.stderr and "hihg" in result.stderr


def test_tables_and_chart(giuria, tmp_path):
    (tmp_path / "j.csv").write_text(LONG)
    assert "Krippendorff" in giuria("agreement", "j.csv", "--out", "a.svg", "--out", "a.csv").stdout
    assert ">irony<" in (tmp_path / "a.svg").read_text()
    assert "irony,2,3,cohen_kappa," in (tmp_path / "a.csv").read_text()


def test_a_column_of_metadata_is_never_taken_for_an_annotator():
    data = (",id,source,anna,bruno\n" + "".join(f"{n},t{n},web,{n % 2},1\n" for n in range(6))).encode()
    with pytest.raises(Refusal, match="source"):
        read_judgments(data)
    assert read_judgments(data, annotators=["Anna", "Bruno"]).items[0] == "t0"
    assert read_judgments(data.replace(b"source", b"notes")).annotators == ("anna", "bruno")


def test_a_likely_typo_is_named():
    notes = measure(wide([["yes", "no"]] * 20 + [["yes.", None]]))["notes"]
    assert "“yes.”" in notes[0] and "one annotator" in notes[1]
