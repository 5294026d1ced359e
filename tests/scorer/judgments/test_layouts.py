"""The same synthetic votes in each layout and export, beside the columns that such files carry."""

import csv
import io
import json
import random
import zipfile
from collections import Counter

import pytest

from giuria_data_schema.errors import Refusal
from giuria_scorer.judgments.agreement.measuring import measure_agreement
from giuria_scorer.judgments.gold import build_gold
from giuria_scorer.judgments.layers.summary import summarise_layers
from giuria_scorer.judgments.reading import read_judgments

from .test_agreement import alpha_by_definition

PEOPLE = ("anna", "bruno", "carla")
_random = random.Random(3)
VOTES = {
    f"m{n}": [truth if _random.random() < 0.8 else _random.randrange(3) for _ in PEOPLE]
    for n, truth in enumerate(_random.choices(range(3), (5, 3, 2), k=60))
}
TESTS = [n for n, votes in enumerate(VOTES.values()) if len(set(votes)) == 1][:2]
WORDS = ("fine", "rude", "teasing")
ALPHA = alpha_by_definition(list(VOTES.values()), ordinal=False)
JUDGMENTS = [
    (n, item, who, WORDS[vote])
    for n, (item, votes) in enumerate(VOTES.items())
    for who, vote in zip(PEOPLE, votes, strict=True)
]


def majority(votes):
    return Counter(votes).most_common(1)[0][0]


def table(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header.split(","), *rows])
    return text.getvalue().encode()


def long(header, row):
    return table(header, [row(k, *judgment) for k, judgment in enumerate(JUDGMENTS)])


def wide(header, row):
    return table(header, [row(n, item, votes) for n, (item, votes) in enumerate(VOTES.items())])


def records(record):
    return json.dumps({item: record(votes) for item, votes in VOTES.items()}).encode()


def words(votes):
    return [WORDS[vote] for vote in votes]


def counts(votes):
    return [votes.count(label) for label in range(3)]


def joined(values, separator=","):
    return separator.join(map(str, values))


def alpha(source, **options):
    return measure_agreement(read_judgments(source, **options), resamples=0).to_dict()["krippendorff_alpha"]


def crowdflower():
    """With a spammer whose judgments are tainted, and two test questions."""
    header = "_unit_id,_golden,_id,_tainted,_channel,_trust,_worker_id,_country,tone,label,orig__golden,text"
    rows = [
        [
            n,
            str(n in TESTS).lower(),
            9000 + k,
            "false",
            "web",
            0.9,
            who,
            "ITA",
            label,
            n % 2,
            "",
            f"post {n}",
            *gold,
        ]
        for k, (n, item, who, label) in enumerate(JUDGMENTS)
        for gold in [[WORDS[majority(VOTES[item])], "Why"] if n in TESTS else ["", ""]]
    ]
    rows += [
        [n, "false", n, "true", "web", 0.2, "spam", "USA", "rude", n % 2, "", f"post {n}"] for n in range(9)
    ]
    return table(header + ",tone_gold,tone_gold_reason", rows)


def label_studio():
    def annotation(number, label, cancelled=False):
        results = [
            {"from_name": "tone", "type": "choices", "value": {"choices": [label]}},
            {"from_name": "why", "type": "textarea", "value": {"text": ["because"]}},
        ]
        return {"id": 1, "completed_by": number, "result": results, "was_cancelled": cancelled}

    tasks = [
        {
            "id": n,
            "annotations": [*map(annotation, (1, 2, 3), words(votes)), annotation(4, "rude", cancelled=True)],
            "predictions": [{"result": annotation(0, "rude")["result"]}],
            "data": {"text": f"post {n}", "post_id": item, "label": "rude"},
        }
        for n, (item, votes) in enumerate(VOTES.items())
    ]
    return json.dumps([*tasks, {"id": 99, "annotations": [], "data": {"text": "x", "post_id": "x"}}]).encode()


def doccano():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("empty.jsonl", "")
        for who in (*PEOPLE, "admin"):
            labels = {n: [label] for n, _, name, label in JUDGMENTS if name == who}
            lines = (
                {"id": n, "text": f"post {n}", "label": labels.get(n, []), "Comments": []} for n in range(62)
            )
            archive.writestr(f"{who}.jsonl", "\n".join(map(json.dumps, lines)))
    return packed.getvalue()


LAYOUTS = {
    "judgment ids": long("id,msg,worker,tone", lambda k, n, item, who, label: (k, item, who, label)),
    "two ids": long("id,post_id,rater,label", lambda k, n, item, who, label: (k, item, who, label)),
    "only a text": long("id,text,rater,label", lambda k, n, item, who, label: (k, f"a {n}", who, label)),
    "comments": long(
        "annotation_id,coder,comment,tone", lambda k, n, item, who, label: (k, who, f"a {n}", label)
    ),
    "links": long("id,url,rater,tone", lambda k, n, i, who, label: (k, f"https://x.test/{n}", who, label)),
    "names beside labels": wide(
        "id,annotator_1,tone_1,annotator_2,tone_2,annotator_3,tone_3",
        lambda n, item, v: (item, *(cell for k in range(3) for cell in (PEOPLE[(n + k) % 3], WORDS[v[k]]))),
    ),
    "topic first": long("topic,msg,coder,tone", lambda k, n, item, who, label: (n // 9, item, who, label)),
    "thread id first": long(
        "thread_id,reply_id,coder,tone", lambda k, n, i, who, label: (n // 9, i, who, label)
    ),
    "metadata": long(
        "item,annotator,gender,reply,region,WorkTimeInSeconds,tone",
        lambda k, n, item, who, label: (item, who, "fm"[who == "bruno"], n % 2, "NA", k % 7, label),
    ),
    "users": long("tweet_id,user,tone", lambda k, n, item, who, label: (item, who, label)),
    "lists of one": long("id,username,label", lambda k, n, item, who, label: (item, who, [label])),
    "mechanical turk": long(
        "HITId,AssignmentId,WorkerId,Input.kind,Answer.tone",
        lambda k, n, i, who, label: (i, k, who, n % 2, label),
    ),
    "flat label studio": long(
        "annotation_id,annotator,id,lead_time,source,text,tone",
        lambda k, n, item, who, label: (k, who, n, k % 5, n % 3, f"a {n}", label),
    ),
    "aggregates": wide(
        "id,lang,anna,bruno,carla,label,n_votes", lambda n, i, v: (i, "it", *v, majority(v), 3)
    ),
    "named majority": wide("id,tone,ann1,ann2,ann3", lambda n, i, v: (i, majority(v), *v)),
    "sum": wide("id,anna,bruno,carla,total", lambda n, i, v: (i, *v, sum(v))),
    "no ids": wide("anna,bruno,carla", lambda n, i, v: v),
    "batch first": wide("batch,msg,anna,bruno,carla", lambda n, i, v: (n // 9, i, *v)),
    "counts": wide("id,fine,rude,teasing", lambda n, i, v: (i, *counts(v))),
    "counts and class": wide(
        ",count,fine,rude,teasing,class,tweet", lambda n, i, v: (n, 3, *counts(v), majority(v), f"a {n}")
    ),
    "counts and their total": wide(
        "id,fine_count,rude_count,teasing_count,size", lambda n, i, v: (i, *counts(v), 3)
    ),
    "counts with an unjudged item": wide("id,fine,rude,teasing", lambda n, i, v: (i, *counts(v))) + b"m99,,,",
    "numbered labels": wide("id,label,label2,label3", lambda n, i, v: (i, *v)),
    "counts in a cell": records(lambda v: {"votes": Counter(words(v))}),
    "parallel cells": records(
        lambda v: {
            "text": "a, a, b",
            "number of annotations": 3,
            "annotations": joined(v),
            "annotators": joined(PEOPLE),
            "hard_label": majority(v),
            "soft_label": {"0": 0.5, "1": 0.5},
        }
    ),
    "parallel lists": records(
        lambda v: {"annotators": PEOPLE, "gender_annotators": list("FMF"), "labels_task1": words(v)}
    ),
    "object": records(
        lambda v: {"annotators": joined(PEOPLE), "annotations": dict(zip(PEOPLE, v, strict=True))}
    ),
    "objects": records(
        lambda v: {
            "annotators": [
                {"label": WORDS[x], "annotator_id": k, "target": ["a", "b"]} for k, x in enumerate(v)
            ],
            "post_tokens": ["a", "a", "b"],
        }
    ),
    "object of lists": records(lambda v: {"annotators": {"label": v, "annotator_id": [7, 8, 9]}}),
    "python lists": wide("id,tone,gold", lambda n, i, v: (i, words(v), majority(v))),
    "pipes": wide("id,labels,split", lambda n, i, v: (i, joined(words(v), "|"), "dev")),
    "pairs": wide("id,votes", lambda n, i, v: (i, joined(map("{}:{}".format, PEOPLE, v), ";"))),
    "crowdflower": crowdflower(),
    "crowdflower through r": crowdflower().replace(b"_unit_id", b"X_unit_id").replace(b",_", b",X_"),
    "a slip in metadata": long(
        "item,rater,reply,tone", lambda k, n, i, who, x: (i, who, n % 2 if k else "", x)
    ),
    "label studio": label_studio(),
    "doccano": doccano(),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_alpha_and_gold_without_options(name):
    judgments = read_judgments(LAYOUTS[name])
    assert len(judgments.layers) == 1
    assert measure_agreement(judgments, resamples=0).to_dict()["krippendorff_alpha"] == ALPHA
    gold = build_gold(judgments)
    expected = [majority(votes) for votes in VOTES.values() if len(set(votes)) < 3]
    assert [label for (label,) in gold.labels.values()] in (words(expected), list(map(str, expected)))
    assert len(gold.unsettled) == len(VOTES) - len(expected) > 0


@pytest.mark.parametrize(
    ("data", "words_of_refusal", "options"),
    [
        (
            long("id,text,rater,label", lambda k, n, i, who, x: ((n + 7 * len(who)) % 60, f"a {n}", who, x)),
            "“id”, “text”.*--item",
            {"item": "text"},
        ),
        (
            long("item,name,tone", lambda k, n, item, who, x: (item, who, x)),
            "--annotator",
            {"annotator": "name"},
        ),
        (
            long("item,rater,label,mine", lambda k, n, item, who, x: (item, who, n % 2, x)),
            "“mine”.*--label",
            {"layers": ["mine"]},
        ),
        (
            wide("id,anna,bruno,carla,reply", lambda n, i, v: (i, *v, n % 2)),
            "“reply”",
            {"annotators": PEOPLE},
        ),
        (
            wide("id,anna,bruno,carla,shares", lambda n, i, v: (i, *v, n % 9)),
            "“shares”",
            {"annotators": PEOPLE},
        ),
        (
            wide("id,anna,bruno,carla,tone", lambda n, i, v: (i, *v, majority(v))),
            "“tone”.*majority",
            {"annotators": PEOPLE},
        ),
        (
            wide("id,a1,a2,a3,reply", lambda n, i, v: (i, *v, n % 2)),
            "“reply”.*--annotators",
            {"annotators": ["a1", "a2", "a3"]},
        ),
    ],
)
def test_a_doubt_is_refused_with_the_option_that_settles_it(data, words_of_refusal, options):
    with pytest.raises(Refusal, match=words_of_refusal):
        read_judgments(data)
    assert alpha(data, **options) == ALPHA


def test_counts_without_a_total_and_shares_are_not_annotators():
    rows = [(item, *counts(votes + votes[: n % 2])) for n, (item, votes) in enumerate(VOTES.items())]
    uneven = [votes + votes[: n % 2] for n, votes in enumerate(VOTES.values())]
    shares = wide("id,fine,rude,teasing", lambda n, i, v: (i, *(round(c / 3, 2) for c in counts(v))))
    for data in (table("id,fine,rude,teasing", rows), shares):
        with pytest.raises(Refusal, match="--counts"):
            read_judgments(data)
    assert alpha(table("id,fine,rude,teasing", rows), counts=WORDS) == alpha_by_definition(uneven, False)
    with pytest.raises(Refusal, match="not a whole number"):
        read_judgments(shares, counts=WORDS)


def test_votes_without_names_compare_no_annotators():
    result = measure_agreement(read_judgments(b"id,votes\nx,1|0\ny,1|1\nz,0|0\n"), resamples=0).to_dict()
    assert (result["cohen_kappa"], result["layers"]["label"]["annotators"]) == (None, [])
    assert result["fleiss_kappa"] == pytest.approx(1 / 3)


def test_several_labels_of_one_judgment_are_not_votes():
    sets = wide("id,labels", lambda n, i, v: (i, json.dumps(["a", "bc"[n % 2]])))
    with pytest.raises(Refusal, match="--votes"):
        read_judgments(sets)
    assert len(read_judgments(sets, votes="labels").item) == 120
    with pytest.raises(Refusal, match=r"Line 3: .*several labels"):
        read_judgments(table("id,annotator,label", [(1, "a", ["x"]), (1, "b", ["x", "y"])]))
    with pytest.raises(Refusal, match=r"Line 3: .*different numbers"):
        read_judgments(b"id,votes,annotators\nx,1|0,a|b\ny,1|1|0,a|b\n")


def with_gaps(mark, labels=range(3)):
    rows = [
        [None if (n + k) % 4 == 0 else v for k, v in enumerate(vs)] for n, vs in enumerate(VOTES.values())
    ]
    cells = [(n, *(mark if vote is None else labels[vote] for vote in row)) for n, row in enumerate(rows)]
    return table("id,anna,bruno,carla", cells), alpha_by_definition(rows, ordinal=False)


@pytest.mark.parametrize("mark", ["?", "-", "--", ".", "*", "n.d.", "NA"])
def test_a_sign_is_a_missing_judgment_and_is_named(mark):
    data, expected = with_gaps(mark)
    assert alpha(data) == expected
    assert f"“{mark}”" in str(read_judgments(data).notes[0])


@pytest.mark.parametrize("mark", ["-1", "99", "skip", "None", "x"])
def test_a_mark_that_may_be_a_label_is_refused_until_it_is_declared(mark):
    data, expected = with_gaps(mark)
    with pytest.raises(Refusal, match=r"--missing.*--values"):
        read_judgments(data)
    assert alpha(data, missing=[mark]) == expected
    assert len(read_judgments(data, values={None: ["0", "1", "2", mark]}).layer("label").values) == 4


@pytest.mark.parametrize("labels", [("-1", "0", "1"), ("-", "0", "+"), ("none", "racism", "sexism"), "189"])
def test_labels_that_resemble_marks_stay_labels(labels):
    data, expected = with_gaps("", labels)
    assert alpha(data) == expected


def test_a_minus_one_on_which_nobody_agrees_may_be_a_mark():
    rows = [(n, *(-1 if (n + k) % 4 == 0 else n % 3 % 2 for k in range(3))) for n in range(40)]
    with pytest.raises(Refusal, match="“-1”"):
        read_judgments(table("id,a1,a2,a3", rows))


def test_an_export_brings_its_own_test_questions(giuria, tmp_path):
    careless = b"".join(
        b"%d,true,%d,false,web,1,dario,ITA,wrong,%d,,x\r\n" % (n, n, n % 2) for n in (*TESTS, 59)
    )
    (tmp_path / "f.csv").write_bytes(crowdflower() + careless)
    result = json.loads(giuria("gold", "f.csv", "--out", "g.csv", "--format", "json").stdout)
    assert result["dropped_annotators"] == ["dario"]
    assert "Tainted judgments, left out: 9." in result["notes"]
    assert [result["read"][key] for key in ("export", "item", "labels")] == [
        "CrowdFlower",
        "_unit_id",
        ["tone"],
    ]

    (tmp_path / "f.csv").write_bytes(crowdflower())
    without = giuria("agreement", "f.csv", "--drop-test-questions", "--resamples", 0, "--format", "json")
    assert json.loads(without.stdout)["krippendorff_alpha"] == alpha_by_definition(
        [votes for n, votes in enumerate(VOTES.values()) if n not in TESTS], False
    )


def test_label_studio_items_keep_their_own_ids():
    assert read_judgments(label_studio()).items[:2] == ("m0", "m1")
    assert read_judgments(label_studio(), item="id").items[:2] == ("0", "1")


def test_one_file_an_annotator_in_a_folder_or_a_list(giuria, tmp_path):
    zipfile.ZipFile(io.BytesIO(doccano())).extractall(tmp_path / "export")
    assert alpha(tmp_path / "export") == ALPHA
    text = giuria("agreement", *(f"export/{who}.jsonl" for who in PEOPLE), "--resamples", 0).stdout
    assert "carla" in text and "Read as one file an annotator, with labels in “label”." in text
    assert giuria("gold", "export", "--out", "export/anna.jsonl").exit_code == 2


def test_a_column_without_judgments_is_no_layer():
    data = LAYOUTS["metadata"]
    with pytest.raises(Refusal, match="“region” has no judgments"):
        read_judgments(data, layers=["tone", "region"])
    assert summarise_layers(b"id,hs,region\n1,yes,NA\n2,no,NA\n3,?,NA\n").counts == {
        "hs": {"no": 1, "yes": 1}
    }
    with pytest.raises(Refusal, match="these are judgments"):
        summarise_layers(data)


def test_a_row_of_totals_is_no_item():
    with pytest.raises(Refusal, match=r"Line 62: .*totals"):
        read_judgments(LAYOUTS["counts"] + b"Total,90,50,40")


def test_annotators_as_rows_are_not_read_as_items():
    with pytest.raises(Refusal, match="Each annotator has one row"):
        read_judgments(b"coder,u1,u2,u3\nA,1,2,1\nB,1,2,2\nC,2,2,2\n")
