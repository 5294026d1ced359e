import gc
import io
import zipfile

import pytest

from giuria_data_schema.errors import TooLarge
from giuria_data_schema.limits import Limits
from giuria_data_schema.runs.reading import read_run
from giuria_data_schema.tables.reading import read_table
from giuria_data_schema.task.export import write_package, write_participant_package
from giuria_data_schema.task.loading import load_task
from giuria_data_schema.task.package import TaskPackage
from giuria_data_schema.task.run_format import sample_run
from giuria_data_schema.task.spec_file import parse_spec

from ..files import codes, refusal, unzipped, write_task, xlsx, zipped

ITEMS = "id,text,part\na,one,dev\nb,two,test\nc,three,test\n"
GOLD = "id,label,group,note\nc,1,g2,n\na,0,g1,n\nb,0,g1,n\n"


def shared_file_task(folder, gold=GOLD, **test):
    splits = {
        name: {"items": "test.csv", "gold": "gold.csv", "where": {"part": name}} for name in ("dev", "test")
    }
    splits["test"] |= {"slices": ["group"], **test}
    context = {"posts": ["posts.csv"], "author": "who", "edges": {"friends": ["edges.csv"]}}
    files = {
        "train.csv": "id,text,label\nt,zero,1.0\n",
        "test.csv": ITEMS,
        "gold.csv": gold,
        "posts.csv": "id,who\nt,ann\na,bea\nb,ann\nc,cy\n",
        "edges.csv": "source,target\nann,bea\nann,hub\ncy,hub\nann,cy\n",
    }
    phases = {"practice": {"split": "dev", "scores": "live"}, "final": {"split": "test"}}
    return write_task(folder, files=files, track={"splits": splits, "context": context}, phases=phases)


def for_participants(task, **options):
    out = io.BytesIO()
    write_participant_package(task, out, **options)
    return out.getvalue()


def load_zip(tmp_path, data, **options):
    (tmp_path / "task.zip").write_bytes(data)
    return load_task(tmp_path / "task.zip", **options)


def test_gold_follows_the_items(tmp_path):
    task = shared_file_task(tmp_path)
    gold = task.gold("main", "test")
    assert (gold.items.ids, gold.answers.tolist(), gold.columns) == (
        ["b", "c"],
        [0, 1],
        {"group": ["g1", "g2"]},
    )
    assert task.train_table("main").column("label") == ["1"]
    assert "“dev”, “test”" in str(refusal(task.items, "main", "final"))


def test_an_excluded_item_needs_no_label_but_stays_in_runs(tmp_path):
    task = shared_file_task(tmp_path, GOLD.replace("c,1", "c,?"), exclude=["c"])
    assert task.gold("main", "test").scored.tolist() == [True, False]
    assert read_run(sample_run(task, "main", "test"), task.items("main", "test")).tolist() == [0, 0]
    assert codes(refusal(shared_file_task(tmp_path, exclude=["z"]).gold, "main", "test")) == [
        "unknown-exclusion"
    ]


def test_training_files_are_joined_by_column_name(tmp_path):
    files = {"train.csv": "id,text,label\n1,a,0\n", "more.tsv": "Label\tnote\tText\tID\n1\tn\tb\t2\n"}
    task = write_task(tmp_path, files=files, track={"train": list(files)})
    assert list(task.train_table("main").rows()) == [("1", "a", "0", ""), ("2", "b", "1", "n")]


def test_a_package_survives_a_zip_and_leaves_nothing_behind(tmp_path, demo):
    out = io.BytesIO()
    write_package(demo, out)
    nested = zipped({f"my task/{path}": data for path, data in unzipped(out.getvalue()).items()})
    task = load_zip(tmp_path, nested)
    assert task.spec == demo.spec
    assert task.gold("textual", "test").answers.tolist() == demo.gold("textual", "test").answers.tolist()
    unpacked = task.locate("task.yaml")
    del task
    gc.collect()
    assert not unpacked.exists()
    assert isinstance(refusal(load_zip, tmp_path, nested, limits=Limits(package_bytes=10_000)), TooLarge)


def test_zip_members_stay_inside(tmp_path):
    link = zipfile.ZipInfo("train.csv")
    link.external_attr = 0o120777 << 16
    for member in (
        "../escaped.csv",
        "a/../../escaped.csv",
        "..\\escaped.csv",
        str(tmp_path / "escaped.csv"),
        link,
    ):
        assert codes(refusal(load_zip, tmp_path, zipped({"task.yaml": "", member: "x"}))) == ["bad-path"]
    assert codes(refusal(load_zip, tmp_path, zipped({"run.csv": ""}))) == ["no-package"]


@pytest.mark.parametrize(
    ("make", "target", "code"),
    [
        ("symlink_to", "outside.csv", "bad-path"),
        ("symlink_to", "t/gold.csv", "gold-exposed"),
        ("hardlink_to", "t/gold.csv", "gold-exposed"),
    ],
)
def test_links_lead_neither_outside_nor_to_gold(tmp_path, make, target, code):
    train = write_task(tmp_path / "t").locate("train.csv")
    train.rename(tmp_path / "outside.csv")
    getattr(train, make)(tmp_path / target)
    assert codes(refusal(load_task, tmp_path / "t")) == [code]


def test_participants_get_only_the_rows_of_open_splits(tmp_path):
    data = for_participants(shared_file_task(tmp_path / "t"), splits=["dev"], extra={"kit/README.md": b"hi"})
    files = unzipped(data)
    assert set(files) == {"task.yaml", "train.csv", "test.csv", "posts.csv", "edges.csv", "kit/README.md"}
    assert files["test.csv"] == b"id,text,part\na,one,dev\n"
    assert files["posts.csv"] == b"id,who\nt,ann\na,bea\n"
    assert files["edges.csv"] == b"source,target\nann,bea\nann,hub\n"
    task = load_zip(tmp_path, data)
    assert (list(task.spec.phases), task.items("main", "dev").ids) == (["practice"], ["a"])
    assert codes(refusal(task.gold, "main", "dev")) == ["no-gold"]


def test_before_any_phase_participants_get_the_training_data(tmp_path, demo):
    task = load_zip(tmp_path, for_participants(demo, splits=[]))
    assert task.train_table("contextual").columns == demo.train_table("contextual").columns
    assert len(task.table("data/test_contextual.csv")) == 0


def test_the_participants_bytes_do_not_depend_on_unreleased_gold(tmp_path):
    one = shared_file_task(tmp_path / "one")
    other = shared_file_task(
        tmp_path / "other", "id,label,group,note\na,0,g1,n\nb,1,x,n\nc,0,y,n\n", exclude=["b"]
    )
    for released in ([], ["dev"]):
        data = for_participants(one, splits=["dev", "test"], released=released)
        assert data == for_participants(other, splits=["dev", "test"], released=released)
    assert unzipped(data)["gold.csv"] == b"id,label\na,0\n"
    assert load_zip(tmp_path, data).gold("main", "dev").answers.tolist() == [0]


def test_released_gold_scores_as_the_organisers_does(tmp_path, demo):
    task = load_zip(tmp_path, for_participants(demo, splits=["test"], released=["test"]))
    for track in demo.spec.tracks:
        ours, theirs = demo.gold(track, "test"), task.gold(track, "test")
        assert (theirs.answers.tolist(), theirs.columns) == (ours.answers.tolist(), ours.columns)


def test_other_sheets_of_a_workbook_are_not_handed_over(tmp_path):
    book = xlsx([["id", "text"], ["a", "one"]], [["answer"], ["a is hateful"]])
    task = write_task(tmp_path / "t", files={"test.xlsx": book}, split={"items": "test.xlsx"})
    files = unzipped(for_participants(task, splits=["test"]))
    assert read_table(
        files[parse_spec(files["task.yaml"].decode()).tracks["main"].splits["test"].items]
    ).header == ("id", "text")
    assert not any(data.startswith(b"PK") for data in files.values())


def test_a_copy_of_the_gold_is_never_handed_over(tmp_path):
    task = write_task(tmp_path)
    stored = TaskPackage(task.spec, lambda path: task.locate("gold.csv" if path == "train.csv" else path))
    assert codes(refusal(for_participants, stored, splits=["test"])) == ["gold-exposed"]
