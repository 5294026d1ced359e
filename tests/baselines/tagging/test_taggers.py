"""The baselines for spans and tags, on synthetic texts."""

import random

import numpy as np
import pytest

from giuria_baselines import Setting, build, load_model, save_model
from giuria_baselines.progress import reporting
from giuria_baselines.tagging.decisions import SpanRule, TokenScores
from giuria_baselines.tagging.token_features import TokenFeatures
from giuria_baselines.tagging.units import tokenise
from giuria_data_schema.kinds import make_kind
from giuria_data_schema.tables.cells import Column

TYPES = ["unused", "place", "person"]
SPANS, TYPED_SPANS, TAGS = make_kind("spans", []), make_kind("spans", TYPES), make_kind("tags", TYPES)
KINDS = {"spans": SPANS, "typed spans": TYPED_SPANS, "tags": TAGS, "untyped tags": make_kind("tags", [])}
ODD_TEXTS = ["", " \r\n", "solo", "\ud83d a \x00", "😀 " * 3000]


def corpus(kind, count, seed):
    """Texts with invented names. “con” comes before two people in a row, and “a” before a place."""
    rng = random.Random(seed)

    def name():
        return "".join(rng.choices("bcdfglmnprstv", k=5)).title()

    texts, answers = [], []
    for _ in range(count):
        parts = [(rng.choice(["😀 oggi", "ieri sera", "perché mai"]), None), ("vado", None)]
        if rng.random() < 0.7:
            parts += [("a", None), (f"San {name()}", 1)]
        if rng.random() < 0.4:
            parts += [("con", None), (name() + "ini", 2), (name() + "ini", 2)]
        text, spans, tags = "", [], []
        for words, type in parts:
            type = type and type * bool(kind.values)
            text += " " if kind.name == "tags" else rng.choice([" ", "\r\n", "  "])
            size = len(words.split())
            if type is not None:
                spans.append((len(text), len(text) + len(words), type))
            tags += [0] * size if type is None else [1 + 2 * type] + [2 + 2 * type] * (size - 1)
            text += words
        texts.append(text)
        answers.append(tuple(tags if kind.name == "tags" else spans))
    return texts, kind.pack(answers)


def trained(name, kind, texts, answers, metric="span_f1"):
    return build(name, Setting(metric=metric, kind=kind)).fit(texts, kind.pack(answers))


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_svm_finds_unseen_names_with_their_exact_edges_and_types_also_once_saved(kind, tmp_path):
    seen = []
    with reporting(lambda done, total: seen.append(done)):
        model = trained("svm", kind, *corpus(kind, 150, 1))
    assert len(seen) > 5
    save_model(model, tmp_path / "model")
    texts, gold = corpus(kind, 40, 2)
    assert load_model(tmp_path / "model").predict(texts).tolist() == gold.tolist()


@pytest.mark.parametrize("name", ["majority", "memory", "svm"])
@pytest.mark.parametrize("kind", [TYPED_SPANS, TAGS], ids=["spans", "tags"])
@pytest.mark.parametrize("training", ["usual", "one text", "nothing marked", "no tokens"])
def test_any_training_set_gives_valid_answers_for_any_text(name, kind, training, tmp_path):
    texts, answers = corpus(kind, 1 if training == "one text" else 20, 1)
    if training in ("nothing marked", "no tokens"):
        texts = texts if training == "nothing marked" else ["", " "]
        answers = map(kind.empty, texts)
    save_model(trained(name, kind, texts, answers), tmp_path / "model")
    model = load_model(tmp_path / "model")
    run = model.predict(ODD_TEXTS + texts)
    assert not list(kind.misfits(run, np.arange(len(run)), Column.of(ODD_TEXTS + texts)))
    assert kind.answers(kind.cells(run))[0].tolist() == run.tolist()
    assert bool(len(kind.span_rows(run))) == (name != "majority" and training in ("usual", "one text"))
    assert [len(model.predict(few)) for few in ([], [""], ["uno"])] == [0, 1, 1]


def test_the_decisions_follow_the_metric():
    texts, short = [f"tu sei brutto davvero numero {n}" for n in range(200)], ((7, 13, 0),)
    # One text in three is marked. Marking all gets a span F1 of 0.5, and marking none a character F1 of 2/3.
    gold = [() if n % 3 else short for n in range(200)]
    runs = [
        trained("svm", SPANS, texts, gold, name).predict([texts[0] + "77"])[0]
        for name in ("span_f1", "char_f1")
    ]
    assert runs == [short, ()]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (SpanRule(), ["b", "c", "f", ""]),
        (SpanRule(splits=False), ["b c", "f", ""]),
        (SpanRule(splits=False, reach=0.3), ["b c d", "f", ""]),
        (SpanRule(splits=False, margin=0.5), ["b c", ""]),
        (SpanRule(threshold=0.8, always=True), ["b", "h"]),
        (SpanRule(splits=False, clauses=True), ["a b c d", ""]),
    ],
)
def test_each_setting_of_the_rule(rule, expected):
    texts = ["a b c d. e f", "g h"]
    tokens, inside = tokenise(SPANS, texts), np.array([-0.4, 1, 0.6, -0.2, -0.5, -2, 0.1, -0.9, -0.1])
    scores = TokenScores(tokens, inside, np.arange(9.0) == 2, np.zeros((9, 1)))
    answers = tokens.answers_of(rule.spans(scores))
    marked = [
        [text[start:end] for start, end, _ in spans] or [""]
        for text, spans in zip(texts, answers, strict=True)
    ]
    assert marked[0] + marked[1] == expected


def test_words_keep_their_accents_and_unspaced_scripts_are_cut_into_characters():
    tokens = tokenise(SPANS, ["l'eta\u0300, नमस्ते 你好ok"])
    assert tokens.words == ["l", "'", "eta\u0300", ",", "नमस्ते", "你", "好", "ok"]
    assert tokens.spans_of(SPANS.pack([((3, 4, 0), (7, 8, 0))])).tolist() == [[2, 3, 0]]


def test_features_never_cross_texts_and_keep_the_keys_that_saved_models_hold():
    alone, among = tokenise(SPANS, ["Ciao a"]), tokenise(SPANS, ["prima", "Ciao a", "dopo"])
    features = TokenFeatures().fit(among)
    keys = np.array(list(features.keys(alone)))
    assert (np.array(list(features.keys(among)))[:, 1:3] == keys).all()
    assert int(keys.sum()) == 511502885837310586


def test_memory_marks_the_longest_span_that_it_saw_with_its_commonest_type():
    texts = ["tutti a casa !", "a casa", "a casa", "a casa", "a casa loro"]
    model = trained("memory", TAGS, texts, [(5, 6, 6, 0), (5, 6), (3, 4), (3, 4), (5, 6, 6)])
    run = model.predict(["a casa a casa loro", "Tutti a casa", "tutti a", "casa loro"])
    assert run.tolist() == [(3, 4, 5, 6, 6), (0, 3, 4), (0, 0), (0, 0)]
    spans = trained("memory", SPANS, ["che brutto  tipo"], [((4, 16, 0),)])
    assert spans.predict(["😀 brutto\r\ntipo, bruttone tipo"]).tolist() == [((2, 14, 0),)]
