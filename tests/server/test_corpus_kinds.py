"""Corpus reports study one label a post, and say so on a track of another kind."""

from .harness import run_file, track
from .test_corpus import figures, make


def test_a_track_of_numbers_is_refused_by_name_unless_a_column_of_labels_is_named(site):
    train = run_file(
        [f"esempio numero {n},{n / 4},{int(n < 7)}" for n in range(20)], range(20), "id,text,heat,hs"
    )
    organiser = site.host(
        labels={"hs": {"values": [0, 1]}, "heat": {"kind": "number"}},
        tracks={
            "a": track(
                label="heat", metric="mae", train="data/heat.csv", splits={"test": {"items": "data/heat.csv"}}
            )
        },
        files={"data/heat.csv": train},
        launch=False,
    )
    assert "“heat” is of the kind “number”" in make(organiser, "task").text
    make(organiser, "task", label="hs", positive="1")
    assert figures(organiser)["words"][0]["positive_share"] == 7 / 20
    assert not organiser.open("console/corpus/new/baseline").html.select("select[name=track] option")
