import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist

from giuria_baselines.corpus.boundaries import read_boundaries
from giuria_baselines.corpus.exploration import explore_corpus
from giuria_baselines.corpus.gazetteer import Gazetteer
from giuria_baselines.corpus.maps import dorling
from giuria_baselines.corpus.reading import read_corpus
from giuria_baselines.corpus.vocabulary import read_reference
from giuria_baselines.features.lexicon import read_lexicon
from giuria_data_schema.errors import Refusal
from giuria_scorer.cli import main

# Positive posts have 30 words, 12 of them "odio"; the others have 40, 4 of them "odio".
SMALL = (
    b"text,label,date\n"
    + b"Odio odio mare sole sole,1,2023-02-01\n" * 6
    + b"odio mare mare pane pane,0,2023-02-01\n" * 4
    + b"sole pane vino vino vino,0,2023-05-01\n" * 3
    + b"vino vino vino vino vino,0,2023-05-01\n"
)


def explore(data, **options):
    return explore_corpus(read_corpus(data), **options).to_dict()


def by_word(words):
    return {word["word"]: word for word in words}


def test_words_and_weirdness_follow_the_definition():
    result = explore(SMALL)
    words = by_word(result["words"])
    assert (words["odio"]["posts"], words["odio"]["positive_share"]) == (10, 0.6)
    assert words["odio"]["weirdness"] == pytest.approx((13 / 30) / (5 / 40))
    assert (words["sole"]["count"], words["sole"]["weirdness"]) == (15, None)
    first, second = result["quarters"]
    assert (first["quarter"], second["words"]) == ("2023 Q1", [])
    assert by_word(first["words"])["odio"]["weirdness"] == pytest.approx((13 / 30) / (5 / 20))
    assert result["networks"]["odio"]["neighbours"] == [["mare", 10], ["sole", 6], ["pane", 4]]
    assert [0, 1, 6] in result["networks"]["odio"]["links"]


@pytest.mark.parametrize(
    "reference", [b"word,count\nOdio,1\naltro,3\n", b"id,text\n1,odio altro\n2,altro altro\n"]
)
def test_weirdness_against_a_reference(reference):
    words = by_word(explore(SMALL, reference=read_reference(reference))["words"])
    assert words["odio"]["weirdness"] == pytest.approx((13 / 30) / (2 / 4))


def test_counting_in_chunks_changes_nothing(posts, monkeypatch):
    whole = explore(posts)
    monkeypatch.setattr("giuria_baselines.corpus.vocabulary.CHUNK", 7)
    assert explore(posts) == whole


def test_views_appear_with_their_columns(posts):
    bare = explore(b"text,label\nciao mondo,yes\n,no\nsenza etichetta,\n")
    assert (bare["posts"], bare["positive"], bare["labelled_by"]) == (2, 1, "gold")
    assert not any(bare[view] for view in ("time", "quarters", "targets", "maps", "graph", "authors"))
    full = explore(posts)
    assert {row["target"].lower(): row["posts"] for row in full["targets"]} == {"zorghi": 286, "vesni": 286}
    time = full["time"]
    assert (time["unit"], time["starts"][:2]) == ("week", ["2022-12-26", "2023-01-02"])
    assert (time["posts"][0], sum(time["posts"]), sum(time["positive"])) == (3, 429, full["positive"])


def test_small_groups_and_names_are_not_even_in_the_organisers_report(posts, boundaries, edges):
    shapes = [read_boundaries(boundaries)]
    result = explore_corpus(read_corpus(posts), boundaries=shapes, edges=[edges], organisers=True)
    page = result.to_html()
    embedded = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    for data in (result.to_dict(), embedded):
        (view,) = data["maps"]
        assert [(area["authors"], area["posts"]) for area in view["areas"]] == [(12, 155), (12, 156)]
        assert view["not_shown"] == ["Lombardia", "Molise"]
        assert view["unmatched"] == ["<img src=x onerror=alert(1)>"]
        assert view["guessed"] == {"friuli": "Friuli-Venezia Giulia"}
        assert [group["authors"] for group in data["graph"]["communities"]] == [12, 12]
        assert data["graph"]["links"] == [[1, 2, 1]]
    assert not re.search(r"user-\d|account\d|<img src=x", page)


def test_without_authors_ten_posts_are_enough(boundaries):
    rows = "ciao,1,Molise\n" * 10 + "ciao,0,Lombardy\n" * 9 + "ciao,0,\n"
    (view,) = explore(f"text,label,regione\n{rows}".encode(), boundaries=[read_boundaries(boundaries)])[
        "maps"
    ]
    assert ([area["name"] for area in view["areas"]], view["unmatched_count"]) == (["Molise"], 0)


def test_the_authors_view_is_pseudonymous(posts, edges):
    lexicon = read_lexicon(b"lemma,category\nzorgo,an\nassente,re\n")
    result = explore_corpus(read_corpus(posts), edges=[edges], organisers=True, lexicon=lexicon)
    rows = {result.pseudonyms[row["author"]]: row for row in result.to_dict()["authors"]["authors"]}
    assert set(rows) == {f"user-{n}" for n in range(12)}
    assert (rows["user-0"]["neighbour_share"], rows["user-1"]["neighbour_share"]) == (11 / 12, 1)
    assert all(row["categories"] == {"an": row["positive"]} for row in rows.values())
    assert not re.search(r"user-\d", result.to_html() + json.dumps(result.to_dict()))
    most = max(row["positive"] for row in rows.values())
    assert explore(posts, organisers=True, author_threshold=most)["authors"]["authors"] == []


def test_italian_places(shared):
    shapes = read_boundaries(shared / "data/italy/provinces.topo.json")
    provinces, regions = Gazetteer(shapes, "prov_name"), Gazetteer(shapes, "reg_name")
    right = {
        **{
            "Reggio Emilia": "Reggio nell'Emilia",
            "forli cesena": "Forlì-Cesena",
            "NA": "Napoli",
            "15": "Milano",
        },
        **{
            "Provincia di Bolzano": "Bolzano/Bozen",
            "Rome, Italy": "Roma",
            "Monza Brianza": "Monza e della Brianza",
        },
    }
    assert {place: provinces.areas[provinces.find(place)].name for place in right} == right
    assert provinces.areas[provinces.guess("Caltanisetta")].name == "Caltanissetta"
    assert [provinces.find("Lazio"), provinces.guess("Reggio"), regions.guess("Venezia")] == [None] * 3
    data = ("text,label,region\n" + "ciao,1,Lazio\nciao,0,Sicily\n" * 10).encode()
    lazio, sicily = explore(data, boundaries=[shapes])["maps"][0]["areas"]
    assert (lazio["name"], sicily["name"]) == ("Lazio", "Sicilia")
    assert lazio["circle"][1] < sicily["circle"][1]


def test_topojson_and_geojson_give_the_same_shape():
    geo = {
        "type": "Feature",
        "id": "A",
        "geometry": {"type": "Polygon", "coordinates": [[[1, 1], [3, 1], [3, 5], [1, 1]]]},
    }
    topo = {
        "type": "Topology",
        "transform": {"scale": [2, 4], "translate": [1, 1]},
        "arcs": [[[0, 0], [1, 0]], [[0, 0], [1, 1], [0, -1]]],
        "objects": {"areas": {"type": "Polygon", "id": "A", "arcs": [[0, -2]]}},
    }
    (a,), (b,) = (read_boundaries(json.dumps(document).encode()) for document in (geo, topo))
    assert (a.properties, a.polygons[0][0].tolist()) == (b.properties, b.polygons[0][0].tolist())


@pytest.mark.parametrize(
    "data", [b"", b"a,b", b"[]", b'{"type": "Topology"}', b'{"type": "x", "features": []}']
)
def test_bad_boundaries_are_refused(data):
    with pytest.raises(Refusal, match="TopoJSON"):
        read_boundaries(data)


def test_dorling_circles_are_in_proportion_and_apart():
    random = np.random.default_rng(0)
    sizes = random.integers(10, 1000, 60)
    circles = dorling(random.normal(500, 60, (60, 2)), sizes, 100_000)
    assert np.pi * circles[:, 2] ** 2 == pytest.approx(100_000 * sizes / sizes.sum())
    assert (pdist(circles[:, :2]) >= pdist(circles[:, 2:], lambda a, b: a[0] + b[0])).all()


def test_the_command_on_a_task_with_context(shared):
    task = str(shared / "data/reddit-misogyny")
    run = CliRunner().invoke(main, ["explore", "--task", task, "--track", "contextual", "--format", "json"])
    result = json.loads(run.stdout)
    assert (result["posts"], result["positive_name"]) == (5106, "misogynistic")
    assert sum(result["time"]["posts"]) == 5106
    assert min(group["authors"] for group in result["graph"]["communities"]) >= 10


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--positive", "2"], "“0”, “1”"), (["--label", "hs"], "hs"), (["--organisers"], "--author")],
)
def test_the_command_names_what_is_missing(tmp_path, options, cause):
    (tmp_path / "posts.csv").write_bytes(SMALL)
    run = CliRunner().invoke(main, ["explore", str(tmp_path / "posts.csv"), "--format", "json", *options])
    assert run.exit_code == 1 and cause in run.stderr


@pytest.mark.parametrize(
    "reference",
    [
        b"text\nl'uomo e il mare.\nil mare\n",
        b"l'uomo e il mare.\nil mare\n",
        b"word,count\nl'uomo,1\ne,1\nil,2\nMare,2\n.,1\n",
        b"parola;frequenza\nuomo;1.0\nil;2.0\nmare;2.0\nTotale;5.0\n",
    ],
)
def test_a_reference_has_the_same_words_as_texts_and_as_a_list(reference):
    assert +read_reference(reference) == {"uomo": 1, "il": 2, "mare": 2}


def test_the_posts_own_labels_beside_a_models_are_gold():
    data = b"text,hs,input_label,label,labelled_by\nmare,1,1,1,model:svm\nsole,0,0,0,model:svm\n"
    kinds = [read_corpus(data, label=column).labelled_by for column in ("hs", "input_label", "label")]
    assert kinds == ["gold", "gold", "model"]
    assert read_corpus(b"text,hs,labelled_by\nmare,1,model:svm\n").labelled_by == "model"


def test_codes_of_areas_may_be_floats(boundaries):
    assert read_boundaries(boundaries.replace(b'"01"', b"40.0"))[0].properties["code"] == "40"
