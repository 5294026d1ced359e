"""A reader who knows who posted where, and subtracts the figures, learns nothing of a few authors."""

import json
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from giuria_baselines.corpus import disclosure
from giuria_baselines.corpus.boundaries import read_boundaries
from giuria_baselines.corpus.disclosure import Grouping, hide_complements, one_hot
from giuria_baselines.corpus.exploration import explore_corpus
from giuria_baselines.corpus.reading import read_corpus
from giuria_scorer.cli import main

from .conftest import square

ADDRESS = "Via Inventata 12, nessuno.finto@example.org"
# A town's name starts with its province's, and that with its region's.
TOWNS = {"Aaa": 14, "Aab": 12, "Aba": 25, "Baa": 30, "Bab": 11, "Bba": 13, "Bca": 17, "Caa": 21, "Daa": 40}
LEVELS = {"region": 1, "province": 2, "town": 3}


def corpus(towns):
    """Synthetic posts: the given number of authors in each town, with one to four posts each."""
    authors = [town for town, size in towns.items() for _ in range(size)]
    rows = [
        ("sole e mare", int((author + post) % 3 == 0), f"u{author}", town, f"2024-01-{author % 5 + 1:02}")
        for author, town in enumerate(authors)
        for post in range(1 + author % 4)
    ]
    return pd.DataFrame(rows, columns=["text", "label", "author", "town", "date"])


def shapes(names):
    features = [
        {"properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": square(n)}}
        for n, name in enumerate(sorted(set(names)))
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def publish(posts, levels=("region",), **options):
    """The data embedded in the page, after adding each level's column to `posts`."""
    for level in levels:
        posts[f"{level}_"] = [f"{level} {town[: LEVELS[level]]}" for town in posts.town]
    result = explore_corpus(
        read_corpus(posts.to_csv(index=False).encode(), places=[f"{level}_" for level in levels]),
        boundaries=[read_boundaries(shapes(posts[f"{level}_"])) for level in levels],
        **options,
    )
    return json.loads(re.search(r'type="application/json">(.*?)</script>', result.to_html())[1])


def figures(report, posts, communities=()):
    """The posts behind each figure of the report, as masks. Each figure must be exact."""
    everyone = np.ones(len(posts), bool)
    found = [(everyone, report)]
    for view in report["maps"]:
        found += [(posts[view["column"]] == area["name"], area) for area in view["areas"]]
    found += [(posts.target == row["target"], row) for row in report["targets"] or ()]
    for row in report["graph"]["communities"] if communities else ():
        found.append((posts.author.isin(next(c for c in communities if len(c) == row["authors"])), row))
    if time := report["time"]:
        assert time["unit"] == "day"
        for series in (time, *time["targets"]):
            among = posts.target == series["target"] if "target" in series else everyone
            for day, count, positive in zip(time["starts"], series["posts"], series["positive"], strict=True):
                if count is not None:
                    found.append((among & (posts.date == day), {"posts": count, "positive": positive}))
    for mask, shown in found:
        assert (shown["posts"], shown["positive"]) == (mask.sum(), posts.label[mask].sum())
    return np.column_stack([mask for mask, _ in found]).astype(float)


def recoverable(known, group):
    """Whether some sum of the known figures counts just the group's posts."""
    group = np.asarray(group, float)
    return np.allclose(known @ np.linalg.lstsq(known, group)[0], group)


def shown(report):
    return [area["name"] for view in report["maps"] for area in view["areas"]]


@pytest.mark.parametrize("levels", [["region"], ["region", "province"], ["town", "region", "province"]])
@pytest.mark.parametrize(
    "small", [{"Eaa": 1}, {"Aca": 2}, {"Bac": 1}, {"Eaa": 4, "Faa": 5}, {"Eaa": 6, "Aca": 6, "Bac": 7}]
)
def test_no_small_area_follows_from_the_total_or_from_other_levels(small, levels):
    posts = corpus(TOWNS | small)
    report = publish(posts, levels)
    known = figures(report, posts)
    for count in (1, 2):
        for towns in combinations(small, count):
            assert not recoverable(known, posts.town.isin(towns)) or sum(map(small.get, towns)) >= 10
    assert "region D" in shown(report)
    assert len(shown(report)) >= 3 * len(levels)


def test_the_reader_succeeds_on_the_organisers_report_and_the_smallest_area_stops_them():
    posts = corpus(TOWNS | {"Eaa": 1})
    assert recoverable(figures(publish(posts, organisers=True), posts), posts.town == "Eaa")
    assert publish(posts)["maps"][0]["not_shown"] == ["region C", "region E"]


def test_nothing_more_is_hidden_where_small_areas_cover_each_other():
    report = publish(corpus(TOWNS | {"Eaa": 4, "Faa": 6}), ["region", "province"])
    assert [view["not_shown"] for view in report["maps"]] == [
        ["region E", "region F"],
        ["province Ea", "province Fa"],
    ]


def test_a_community_less_an_area_gives_no_small_area():
    posts = corpus(TOWNS | {"Eaa": 1, "Faa": 5, "Gaa": 6})
    rest = ["Aaa", "Aab", "Aba", "Faa", "Gaa"]
    communities = [set(posts.author[posts.town.isin(towns)]) for towns in (["Caa", "Eaa"], rest)]
    edges = "source,target\n" + "".join(
        f"{a},{b}\n" for c in communities for a, b in combinations(sorted(c), 2)
    )
    before, after = (publish(posts, edges=[edges.encode()], organisers=mode) for mode in (True, False))
    assert recoverable(figures(before, posts, communities), posts.town == "Eaa")
    assert not recoverable(figures(after, posts, communities), posts.town == "Eaa")


@pytest.mark.parametrize(
    "columns",
    [
        {"target": lambda town, date: "near" if town in ("Caa", "Eaa") else "far"},
        {"target": lambda town, date: "own" if town == "Eaa" else "odd" if date[-1] in "135" else "even"},
        {"date": lambda town, date: "2024-01-20" if town == "Eaa" else date},
        {"date": lambda town, date: "" if town == "Eaa" else date},
        {
            "target": lambda town, date: (
                "rare" if town == "Eaa" or (town == "Daa" and date[-1] > "1") else "usual"
            ),
            "date": lambda town, date: "2024-01-01" if town == "Eaa" else date,
        },
    ],
    ids=["a target less an area", "own target", "own day", "no date", "own day within a target"],
)
def test_targets_and_time_series_give_no_small_area(columns):
    posts = corpus(TOWNS | {"Eaa": 1, "Faa": 5, "Gaa": 6})
    posts = posts.assign(**{name: list(map(rule, posts.town, posts.date)) for name, rule in columns.items()})
    assert recoverable(figures(publish(posts, organisers=True), posts), posts.town == "Eaa")
    report = publish(posts)
    assert not recoverable(figures(report, posts), posts.town == "Eaa")
    assert sum(map(bool, report["time"]["posts"])) >= 2
    assert sum(quarter["posts"] for quarter in report["quarters"]) == sum(
        filter(None, report["time"]["posts"])
    )
    assert "2024-01-20" not in report["time"]["last"]


@pytest.mark.parametrize("seed", range(20))
def test_no_sum_at_all_rests_on_few_authors_in_tables_that_nearly_agree(seed, monkeypatch):
    """Leaving out any two authors must keep the figures independent, or some sum counts only their posts."""
    monkeypatch.setattr(disclosure, "SMALLEST_GROUP", 3)
    random = np.random.default_rng(seed)
    authorship = one_hot(np.arange(30), 30)
    fine = random.integers(8, size=30)
    tables = [np.where(random.random(30) < 0.1, random.integers(-1, 3, 30), fine // k) for k in (1, 2, 3)]
    groupings = [Grouping.of(one_hot(codes, 8), authorship) for codes in tables]
    hide_complements(groupings, authorship)
    known = np.hstack([np.ones((30, 1)), *(each.members.toarray()[:, each.shown] for each in groupings)])
    ranks = {np.linalg.matrix_rank(np.delete(known, pair, axis=0)) for pair in combinations(range(30), 2)}
    assert ranks == {np.linalg.matrix_rank(known)} != {1}


@pytest.mark.parametrize("without", [[], ["--without", "author"]])
def test_no_users_words_are_in_the_page_or_the_json(tmp_path, monkeypatch, without):
    monkeypatch.chdir(tmp_path)
    posts = corpus({"Lombardia": 30, "Piemonte": 20, ADDRESS: 1, "Piemontte": 1}).assign(target="zorghi")
    posts.loc[:20, "target"] = "@vittimafinta"
    posts.loc[30, "target"] = "Tiziofinto"
    posts.loc[30, "text"] = "abito da Caiofinto"
    posts["text"] += " scrivi a nessuno.finto@example.org o al 333 000 9876"
    if not without:
        posts.loc[posts.author.isin(["u3", "u7", "u11", "u15", "u19"]), "text"] += " Semproniofinto"
    posts.rename(columns={"town": "region"}).to_csv("posts.csv", index=False)
    (tmp_path / "areas.json").write_bytes(shapes(["Lombardia", "Piemonte"]))
    command = ["explore", "posts.csv", "--boundaries", "areas.json", "--out", "r.html", "--format", "json"]
    run = CliRunner().invoke(main, [*command, *without])
    page = (tmp_path / "r.html").read_text().partition('<script type="module">')[0]
    assert not re.search("fint[oa]|ntte|inventata|nessuno|example|9876", page + run.stdout, re.IGNORECASE)
    assert {"sole", "scrivi"} < {word["word"] for word in json.loads(run.stdout)["words"]}
    assert "Via Inventata" in run.stderr and "Piemontte → Piemonte" in run.stderr
