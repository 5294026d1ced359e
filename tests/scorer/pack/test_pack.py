import csv
import hashlib
import json
import shutil
import zipfile

import pytest

from giuria_data_schema.task.loading import load_task
from giuria_data_schema.task.package import TaskPackage
from giuria_data_schema.task.spec_file import parse_spec
from giuria_scorer import compare, score
from giuria_scorer.metrics import declared_metric
from giuria_scorer.pack.writing import PackRun, PackTeam, write_pack
from giuria_scorer.stats.ranking import ranks
from tests.scorer.synthetic_runs import giuria, giuria_json, hs_labels, labels_csv, write_task

TEAM = PackTeam('Università, "Città"', "a_b & 50%", "=1+1")


def track_runs(task, track, prefix, errors):
    files = {f"run {at}": labels_csv(hs_labels(count), prefix).encode() for at, count in enumerate(errors)}
    scores = {name: score(file, task=task, track=track).with_interval() for name, file in files.items()}
    # The last run is a baseline.
    places = [*ranks([result.score for result in scores.values()][:-1], declared_metric("macro_f1")), None]
    for (name, file), result, rank in zip(files.items(), scores.values(), places, strict=True):
        yield PackRun(
            *(f"{track}-{name}", track, TEAM.name if rank else "", name, file, "../../run.csv"),
            *(hashlib.sha256(file).hexdigest(), result.score, result.interval, rank, rank is None),
        )


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Tests cover some of one track's runs, none of another's, and two tracks have no runs."""
    folder = tmp_path_factory.mktemp("published")
    task = load_task(write_task(folder / "task"))
    runs = [
        *track_runs(task, "textual", "p", [2, 9, 9, 30, 25]),
        *track_runs(task, "religious", "r", [1, 20]),
    ]
    comparison = compare(
        {run.name: run.file for run in runs[:3]}, task=task, track="textual", resamples=500, seed=4
    )
    with (folder / "pack.zip").open("wb") as out:
        write_pack(
            out,
            task=task,
            phase="evaluation",
            number=2,
            runs=iter(runs),
            teams=[TEAM],
            comparisons={"textual": comparison},
        )
    return folder


@pytest.fixture
def pack(published, tmp_path):
    shutil.unpack_archive(published / "pack.zip", tmp_path / "pack")
    return tmp_path / "pack"


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def rehash(pack):
    paths = [line.split("  ")[1] for line in (pack / "SHA256SUMS").read_text().splitlines()]
    lines = (f"{hashlib.sha256((pack / path).read_bytes()).hexdigest()}  {path}\n" for path in paths)
    (pack / "SHA256SUMS").write_text("".join(lines))


def test_the_pack_has_tables_figures_runs_and_teams_but_no_gold(published, pack):
    names = set(zipfile.ZipFile(published / "pack.zip").namelist())
    figures = {
        f"tracks/textual/{name}.{kind}"
        for name in ("scores", "pairs", "confusion")
        for kind in ("svg", "png", "pdf")
    }
    assert names > figures | {"results.csv", "results.tex", "tracks/religious/scores.pdf"}
    assert sum(name.endswith("-run.csv") and ".." not in name for name in names) == 7
    assert (pack / "tracks/textual/items.csv").read_text().startswith("id,set\np0,politics\n")
    assert not any(b"yes,t1" in (pack / name).read_bytes() for name in names)
    teams = list(csv.reader((pack / "teams.csv").read_text(encoding="utf-8").splitlines()))
    assert teams[1] == [TEAM.name, TEAM.affiliation, "'=1+1"]
    assert "only the best 3 runs" in (pack / "tracks/textual/ranking.tex").read_text()


def test_the_ranking_is_recomputed_from_any_form_of_the_gold(published, pack, tmp_path):
    header, *rows = (published / "task/gold/test.csv").read_text().replace(",", ";").splitlines()
    (tmp_path / "saved-again.csv").write_text("\r\n".join([header, *reversed(rows)]))
    zipped = shutil.make_archive(tmp_path / "task", "zip", published / "task")
    result = giuria_json("recompute", published / "pack.zip", published / "task")
    assert result["agrees"]
    assert [run["rank"] for run in result["tracks"]["textual"]] == [1, 2, 2, 4, None]
    for gold in (zipped, published / "task/gold", tmp_path / "saved-again.csv"):
        assert giuria_json("recompute", pack, gold) == result


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("tracks/textual/runs/001-run.csv", "p5,0", "p5,1", "score of run 0"),
        ("tracks/textual/runs/001-run.csv", "p5,0\n", "", "p5"),
        ("manifest.json", '"rank": 4', '"rank": 3', "rank of run 3"),
        ("tracks/textual/comparison.json", '"p": 1.0', '"p": 0.01', "pairwise tests"),
        ("tracks/textual/ranking.csv", "\n4,", "\n1,", "ranking.csv does not say"),
        ("tracks/textual/ranking.tex", "\n4 &", "\n1 &", "ranking.tex does not say"),
        ("manifest.json", '"rank": 4', '"rank": "x"', "not a results pack"),
    ],
)
def test_an_edit_is_found_even_under_fresh_hashes(published, pack, path, old, new, said):
    edit(pack / path, old, new)
    rehash(pack)
    result = giuria("recompute", pack, published / "task")
    assert result.exit_code == 1
    assert said in result.stderr


def test_changed_missing_and_added_files_are_named(published, pack):
    edit(pack / "teams.csv", "50", "60")
    (pack / "results.tex").unlink()
    (pack / "extra.csv").touch()
    result = giuria("recompute", pack, published / "task", "--format", "json")
    named = [text.split()[0] for text in json.loads(result.stdout)["disagreements"]]
    assert (result.exit_code, named) == (1, ["extra.csv", "results.tex", "teams.csv"])


def test_another_gold_shows_what_it_changes(published, tmp_path):
    gold = shutil.copy(published / "task/gold/test.csv", tmp_path / "gold.csv")
    edit(gold, "politics 0,politics,1", "politics 0,politics,0")
    result = giuria("recompute", published / "pack.zip", gold)
    assert result.exit_code == 1
    assert "textual: The gold's labels are not those published" in result.stderr
    assert "religious" not in result.stderr
    assert "Task A, textual" in result.stdout


def test_wrong_files_are_refused(published):
    pack, task = published / "pack.zip", published / "task"
    for arguments, said in [
        ((task, pack), "not a results pack"),
        ((task / "task.yaml", task), "not a results pack"),
        ((pack, task / "data/test.csv"), "gold/test.csv"),
    ]:
        result = giuria("recompute", *arguments)
        assert (result.exit_code, said in result.stderr) == (1, True), result.stderr


@pytest.mark.parametrize("where", ["", ", where: {set: politics}"], ids=["one split", "gold parted by ids"])
def test_a_gold_of_only_ids_and_labels_is_enough(tmp_path, where):
    folder = write_task(tmp_path / "task")
    edit(folder / "task.yaml", ", where: {set: politics}, slices: [topic]", where)
    prefixes = ["p ;", "r ;"] if where else ["p ;"]
    rows = [(f"{prefix}{at}", label) for prefix in prefixes for at, label in enumerate(hs_labels())]
    items = "".join(f"{item},testo,{'politics' if item[0] == 'p' else 'religion'}\n" for item, _ in rows)
    (folder / "data/test.csv").write_text("id,text,set\n" + items)
    (folder / "gold/test.csv").write_text("id,hs\n" + "".join(f"{item},{label}\n" for item, label in rows))
    spec = load_task(folder).spec.to_dict()
    spec["tracks"] = {"textual": spec["tracks"]["textual"]}
    task = TaskPackage(parse_spec(spec), folder.joinpath)
    with (tmp_path / "pack.zip").open("wb") as out:
        runs = track_runs(task, "textual", "p ;", [3, 8])
        write_pack(out, task=task, phase="evaluation", number=1, runs=runs, teams=[], comparisons={})
    assert giuria_json("recompute", tmp_path / "pack.zip", folder / "gold/test.csv")["agrees"]
