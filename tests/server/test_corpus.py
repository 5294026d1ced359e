"""Corpus reports from the console, which no participant can reach."""

import csv
import io
import json
import re
from hashlib import sha256

import pytest
import sqlalchemy as sa

from giuria_server.corpus.models import CorpusReport
from giuria_server.database import Base, db, transaction
from giuria_server.storage.references import referenced_digests
from giuria_server.web.access import Who

from .harness import attached, run_file, track
from .test_secrecy import paths

SQUARE = {"type": "Polygon", "coordinates": [[[9, 45], [10, 45], [10, 46], [9, 46], [9, 45]]]}
BOUNDARIES = json.dumps(
    {"type": "FeatureCollection", "features": [{"properties": {"name": "Nord"}, "geometry": SQUARE}]}
).encode()
POSTS = run_file(
    [
        f"{'cattivo' if n % 2 else 'buono'} esempio,{n % 2},user{n % 12},2024-01-{n % 9 + 1:02},Nord"
        for n in range(48)
    ],
    range(48),
    "id,text,label,author,date,region",
)
EDGES = run_file(
    [f"user{b}" for a in range(12) for b in range(a)],
    [f"user{a}" for a in range(12) for _ in range(a)],
    "source,target",
)


def make(organiser, source, **fields):
    page = organiser.open(f"console/corpus/new/{source}").press("Make the report", **fields)
    organiser.site.work()
    return organiser.open("console/corpus") if page.status == 200 else page


def figures(organiser, number=1):
    """The data that a report's page carries."""
    page = organiser.client.get(f"/tasks/{organiser.slug}/console/corpus/{number}")
    return json.loads(page.text.partition('type="application/json">')[2].partition("</script>")[0])


def test_a_report_on_training_data_has_the_tracks_context_and_is_served_in_a_sandbox(site):
    context = {"posts": ["data/context.csv"], "author": "who", "edges": {"friends": ["data/edges.csv"]}}
    who = run_file([f"user{n % 12}" for n in range(20)], [f"n{n}" for n in range(20)], "id,who")
    organiser = site.host(
        tracks={"a": track(context=context)},
        files={"data/context.csv": who, "data/edges.csv": EDGES},
        launch=False,
    )
    waiting = organiser.open("console/corpus/new/task").press(
        "Make the report", title="<b>Mine", positive="1"
    )
    assert waiting.html.select_one("#reports[data-live]")
    assert organiser.open("console/corpus/1").status == 404
    site.work()
    listed = organiser.open("console/corpus")
    assert "<b>Mine" in listed.text
    assert "20 posts gold-labelled" in listed.text
    assert not listed.html.select_one("[data-live]")

    report = figures(organiser)
    assert {word["word"]: word["positive_share"] for word in report["words"]} == {
        "esempio": 7 / 20,
        "numero": 7 / 20,
    }
    assert (report["author_count"], len(report["graph"]["communities"]), report["authors"]) == (12, 1, None)
    shown, saved = (organiser.client.get(f"/tasks/six/console/corpus/1{end}") for end in ("", "/report.html"))
    assert shown.headers["Content-Security-Policy"].startswith("sandbox allow-scripts; default-src 'none';")
    assert (saved.data, saved.headers["Content-Disposition"][:10]) == (shown.data, "attachment")

    organiser.post("console/delete")
    with site.context():
        assert db.session.query(CorpusReport).count() == 0


def test_a_report_on_a_split_uses_the_gold_in_force(site):
    organiser = site.host()
    organiser.correct("112100", exclude="t83").press("Apply and rescore every run")
    listed = make(organiser, "task", part="a/test", target="topic", positive="1,2")
    assert "5 posts gold-labelled reveals gold" in listed.text
    assert figures(organiser)["positive"] == 3


def test_an_uploaded_table_gets_every_view_that_its_files_allow(site):
    organiser = site.host()
    listed = make(
        organiser,
        "table",
        posts=attached(POSTS, "posts.csv"),
        model_labelled="y",
        boundaries=attached(BOUNDARIES),
        edges=attached(EDGES),
        reference=attached(b"word,count\ncattivo,1\nbuono,99\n"),
        authors="y",
        author_threshold="3",
        lexicon=attached(b"lemma\tcategory\ncattivo\tinsulti\n"),
    )
    assert "48 posts model-labelled lists authors" in listed.text
    report = figures(organiser)
    assert (report["title"], report["weirdness_against"]) == ("posts.csv", "reference corpus")
    assert (len(report["maps"]), len(report["authors"]["authors"])) == (1, 6)
    assert report["time"]["first"] == "2024-01-01"
    assert "insulti" in str(report["authors"])
    assert "user1" not in str(report)


def test_a_baseline_labels_the_posts_and_the_report_says_so(site):
    organiser = site.host()
    posts = run_file(["=cattivo esempio", "buono esempio", "altro"] * 4, range(12), "id,testo")
    keywords = attached(b"target,keyword\ntutti,esempio\n")
    listed = make(organiser, "baseline", posts=attached(posts), baseline="unigrams", keywords=keywords)
    assert "8 posts model-labelled" in listed.text
    labelled = csv.DictReader(io.StringIO(organiser.open("console/corpus/1/labelled.csv").response.text))
    assert {(row["testo"], row["label"], row["labelled_by"]) for row in labelled} == {
        ("'=cattivo esempio", "1", "model:unigrams"),
        ("buono esempio", "0", "model:unigrams"),
    }
    assert listed.html.select_one("a[href$='/1/labelled.jsonl']")
    exact = organiser.open("console/corpus/1/labelled.jsonl").response.text
    assert {json.loads(line)["testo"] for line in exact.splitlines()} == {"=cattivo esempio", "buono esempio"}

    def referenced():
        with site.context():
            return referenced_digests(db.session.connection(), Base.metadata.tables.values())

    stored = {
        sha256(organiser.open(f"console/corpus/1/labelled.{end}").response.data).hexdigest()
        for end in ("csv", "jsonl")
    }
    assert stored <= referenced()
    listed.press("Delete")
    assert not stored & referenced()


def test_a_report_on_a_baselines_labels_names_the_tracks_class(site):
    organiser = site.host(
        labels={"label": {"values": ["0", "1", "2"], "names": ["literal", "ironic", "unsure"]}}
    )
    posts = run_file(["cattivo esempio", "buono esempio"], range(2), "id,text")
    make(organiser, "baseline", posts=attached(posts), baseline="unigrams")
    make(organiser, "table", posts=attached(POSTS), positive_name="sarcastic")
    assert [figures(organiser, number)["positive_name"] for number in (1, 2)] == ["ironic", "sarcastic"]
    assert "hateful" not in organiser.client.get("/tasks/six/console/corpus/1").text


def test_unmatched_places_are_told_to_the_organiser_and_kept_out_of_the_report(site):
    organiser = site.host()
    posts = POSTS + b"48,ciao,1,solo,2024-01-01,Via Inventata 12\n"
    listed = make(organiser, "table", posts=attached(posts), boundaries=attached(BOUNDARIES))
    assert "“Via Inventata 12”" in listed.text and "earlier version" not in listed.text
    assert "Inventata" not in organiser.client.get("/tasks/six/console/corpus/1/report.html").text
    assert figures(organiser)["maps"][0]["areas"] == []  # The total less Nord would be that one author.

    with site.context(), transaction():
        db.session.get(CorpusReport, 1).summary = {"posts": 49, "labelled_by": "gold", "authors": False}
    assert "Make it again before you publish it" in organiser.open("console/corpus").text


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (
            {"positive": "7"},
            "posts.csv: No post has the label “7”. Name the positive label (“Positive label”): one of “0”",
        ),
        ({"time": "when"}, "posts.csv: There is no column called “when”."),
        ({"boundaries": b"{}"}, "run.csv: This is not a TopoJSON or GeoJSON file"),
    ],
)
def test_a_report_that_cannot_be_made_says_why_and_can_be_deleted(site, fields, cause):
    organiser = site.host()
    fields = {name: attached(value) if isinstance(value, bytes) else value for name, value in fields.items()}
    listed = make(organiser, "table", posts=attached(POSTS, "posts.csv"), **fields)
    assert cause in listed.text
    assert "There is no report yet" in listed.press("Delete").text
    assert "failed" not in organiser.open("console").text


def test_a_failed_report_is_corrected_without_sending_its_files_again(site):
    organiser = site.host()
    make(
        organiser,
        "table",
        posts=attached(POSTS, "posts.csv"),
        edges=attached(EDGES),
        positive="7",
        time="date",
    )
    again = organiser.open("console/corpus/1/again")
    assert again.html.select_one("#time")["value"] == "date"
    again.press("Make the report", positive="0")
    site.work()
    assert len(organiser.open("console/corpus").html.select("#reports section")) == 1
    report = figures(organiser, 2)
    assert (report["positive_name"], len(report["graph"]["communities"])) == ("label = 0", 1)


def test_a_report_deleted_while_it_waits_is_never_made(site):
    organiser = site.host()
    organiser.open("console/corpus/new/task").press("Make the report").press("Delete")
    site.work()
    assert organiser.open("console/corpus/1").status == 404
    assert "failed" not in organiser.open("console").text


def test_the_list_of_reports_asks_the_database_no_more_as_it_grows(site):
    organiser, queries, counts = site.host(), [], []
    with site.context():
        sa.event.listen(db.engine, "before_cursor_execute", lambda *call: queries.append(call[2]))
    for more in (1, 4):
        for _ in range(more):
            organiser.open("console/corpus/new/task").press("Make the report")
        queries.clear()
        organiser.open("console/corpus")
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert not any("corpus_report.page" in query for query in queries)


def test_nothing_of_reports_or_judgments_reaches_a_participant(site, clock):
    clock("2027-05-10T10:00:00Z")
    organiser, ada = site.host(), site.team("Ada")
    other = site.host(slug="other", organiser="other@example.org")

    def seen():
        open_to_her = paths(site, Who.ANYONE, Who.USER, Who.MEMBER)
        replies = (ada.client.get(path, headers=ada.headers) for path in open_to_her)
        fresh = re.compile(rb'name="form_id" value="[^"]*"')
        return [(reply.request.path, reply.status_code, fresh.sub(b"", reply.data)) for reply in replies]

    seen()  # The first visit gives her a session's token.
    before = seen()
    votes = attached(b"item,anna,bruno\nt83,1,1\nt37,1,0\n")
    organiser.open("console/judgments").press("Read the judgments", file=votes)
    make(organiser, "task", part="a/test", positive="1")
    assert figures(organiser)["positive"] == 2
    assert seen() == before

    ours = [path for path in paths(site, *Who) if "corpus" in path or "judgments" in path]
    assert sum(organiser.client.get(path).status_code == 200 for path in ours) >= 12
    for path in ours:
        assert ada.client.get(path, headers=ada.headers).status_code == 403, path
        assert site.person().client.get(path).location.startswith("/login"), path
    assert [other.open(f"console/corpus/1{end}").status for end in ("", "/report.html")] == [404, 404]
    assert other.post("console/corpus/1/delete").status == 404
