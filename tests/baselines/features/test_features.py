import gzip

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from giuria_baselines.extras import has_extra
from giuria_baselines.features.lexicon import Lemmas, read_lexicon
from giuria_baselines.features.ngrams import Ngrams
from giuria_baselines.features.surface import SurfaceCounts
from giuria_baselines.features.syntax import PosTags, SyntaxProfile
from giuria_baselines.features.tokens import count_words
from giuria_baselines.features.word_vectors import WordVectors
from giuria_data_schema.errors import Refusal

texts = st.lists(st.text("abÈè İß'1_#🙂\n\xa0", max_size=25), max_size=8)
neural = pytest.mark.skipif(not has_extra("neural"), reason="needs the neural extra")


@given(
    texts,
    texts,
    st.sampled_from([("word", 1, 1), ("word", 1, 3), ("word", 2, 2), ("char", 2, 5)]),
    st.integers(1, 2),
)
@example([], ["ab ignota cd", "cd ab"], ("word", 1, 3), 1)
@settings(max_examples=60)
def test_ngrams_are_those_of_scikit_learn(train, test, kind, least):
    train, test, (unit, *sizes) = [*train, "ab cd", "ab cd"], [*test, ""], kind
    ours = Ngrams(unit, *sizes, min_posts=least)
    analyzer = "char_wb" if unit == "char" else "word"
    theirs = TfidfVectorizer(analyzer=analyzer, ngram_range=tuple(sizes), min_df=least, sublinear_tf=True)
    fitted = ours.fit_transform(train), theirs.fit_transform(train)
    assert sorted(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())
    order = np.argsort(ours.get_feature_names_out())
    for mine, expected in (fitted, (ours.transform(test), theirs.transform(test))):
        np.testing.assert_allclose(mine[:, order].toarray(), expected.toarray())


@given(texts)
@settings(max_examples=40)
def test_word_counts_are_those_of_scikit_learn(posts):
    words, counts = count_words([*posts, "ab"])
    expected = CountVectorizer().fit_transform([*posts, "ab"])
    assert (counts[:, np.argsort(words)] != expected).nnz == 0


def test_surface_counts():
    counts = SurfaceCounts()
    values = np.expm1(counts.transform(["@tu BASTA!! #no a@b.it https://x.it [URL] 42 🙂"])[0]).round()
    found = dict(zip(counts.get_feature_names_out(), values, strict=True))
    expected = {"hashtags": 1, "mentions": 1, "links": 2, "digits": 2, "exclamation marks": 2, "emoji": 1}
    assert found | expected | {"words": 8, "capitals": 8, "words in capitals": 2} == found


def test_lemmas():
    assert Lemmas("it-IT").transform(["Gatti mangiavano!", ""]) == ["gatto mangiare !", ""]
    assert Lemmas("zz").transform(["Gatti"]) == ["gatti"]


def test_a_lexicon_counts_inflected_words_and_whole_phrases():
    entries = ["an\tasino", "an\tasini", "or\ttesta di rapa", "or\tAsino", "cds\tzucca", "an\t"]
    rows = "\n".join(["category\tlemma", *entries])
    lexicon = read_lexicon(rows.encode())
    assert lexicon.categories == ("an", "cds", "or")
    counts = lexicon.counts(["Due ASINI, un asino", "teste di rapa", "testa di", "rapa", ""], "it")
    assert counts.toarray().tolist() == [[2, 0, 2], [0, 0, 1], [0, 0, 0], [0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"word,kind\na,b\n", "lemma"), (b"lemma,category\na,\n", "no row")]
)
def test_a_file_that_is_no_lexicon_is_refused(content, cause):
    with pytest.raises(Refusal, match=cause):
        read_lexicon(content)


def test_an_accent_matches_however_it_is_encoded():
    lexicon = read_lexicon("lemma,category\nvilta\u0300,x\n".encode())
    assert lexicon.counts(["viltà", "vilta\u0300", "vilta"], "zz").toarray().tolist() == [[1], [1], [0]]


def test_hurtlex_has_its_categories(shared):
    lexicon = read_lexicon(shared / "data/hurtlex/hurtlex_IT.tsv")
    assert len(lexicon.categories) == 17
    assert lexicon.counts(lexicon.entries, "it").sum(axis=1).min() >= 1


@neural
@pytest.mark.parametrize("form", ["vec", "vec.gz", "glove", "binary"])
def test_word_vectors_from_each_form_of_file(form, tmp_path):
    vectors = {"Mare": [1, 2], "città": [3, 6], "mare": [9, 9]}
    lines = "".join(f"{word} {a} {b} \n" for word, (a, b) in vectors.items()).encode()
    packed = b"".join(
        word.encode() + b" " + np.float32(row).tobytes() + b"\n" for word, row in vectors.items()
    )
    forms = {"vec": b"3 2\n" + lines, "glove": lines, "binary": b"3 2\n" + packed}
    (path := tmp_path / f"words.{form}").write_bytes(forms.get(form) or gzip.compress(forms["vec"]))
    means = WordVectors(path).fit(["mare"]).transform(["mare CITTÀ ignota", "ignota"])
    assert means.tolist() == [[2, 4], [0, 0]]


@neural
def test_a_fasttext_model_gives_vectors_to_words_that_it_never_saw(tmp_path):
    from gensim.models import fasttext

    model = fasttext.FastText([["mare", "casa"]] * 5, vector_size=4, bucket=50, workers=1)
    fasttext.save_facebook_model(model, str(tmp_path / "it.bin"))
    found = WordVectors(tmp_path / "it.bin").fit_transform(["mare", "marea"])
    np.testing.assert_allclose(found, model.wv["mare", "marea"], rtol=1e-5)


@neural
@pytest.mark.parametrize("content", [b"", b"id,text\n1,ciao\n", b"5 3\nmare 1 2 3\n", b"\x00\xff" * 50])
def test_a_file_that_holds_no_vectors_is_refused(content, tmp_path):
    (tmp_path / "words.vec").write_bytes(content)
    with pytest.raises(Refusal, match="not word vectors"):
        WordVectors(tmp_path / "words.vec").fit(["mare"])


def write_trained_pipeline(folder):
    """An Italian spaCy tagger and parser that have learnt one sentence by heart."""
    import spacy
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    pipeline = spacy.blank("it")
    pipeline.add_pipe("morphologizer")
    pipeline.add_pipe("parser", config={"min_action_freq": 1})
    parse = {
        "pos": ["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"],
        "morphs": ["Gender=Masc", "Gender=Masc", "Tense=Pres", "Gender=Fem", "Gender=Fem", ""],
        "heads": [1, 2, 2, 4, 2, 2],
        "deps": ["det", "nsubj", "ROOT", "det", "obj", "punct"],
    }
    examples = [Example.from_dict(pipeline.make_doc("Il gatto mangia la mela."), parse)]
    optimizer = pipeline.initialize(lambda: examples)
    for _ in range(30):
        pipeline.update(examples, sgd=optimizer)
    pipeline.to_disk(folder)
    return str(folder)


@pytest.mark.skipif(not has_extra("syntax"), reason="needs the syntax extra")
def test_syntax_with_a_trained_tagger_and_parser(tmp_path):
    pipeline, sentence = write_trained_pipeline(tmp_path), ["Il gatto mangia la mela."]
    assert PosTags(pipeline).transform(sentence) == ["DET NOUN VERB DET NOUN PUNCT"]
    profile = SyntaxProfile(pipeline).fit(sentence * 3)
    values = dict(zip(profile.names_, profile.transform(sentence)[0], strict=True))
    assert values["relation det"] == pytest.approx((2 / 6) ** 0.5)
    assert values["depth of the tree"] == pytest.approx(np.log1p(2))
    assert values["Tense=Pres"] == pytest.approx((1 / 6) ** 0.5)
    assert values["length of a dependency"] == pytest.approx(np.log1p(8 / 6))
