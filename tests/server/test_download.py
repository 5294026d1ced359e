"""`giuria download` into a folder that the participant has worked in."""

import io
import zipfile

from giuria_server.client.downloads import RECORD, unpack_download

from .test_runs import zipped


def download(folder, files):
    return unpack_download(zipfile.ZipFile(io.BytesIO(zipped(files))), folder)


def contents(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


def test_only_untouched_files_are_updated(tmp_path):
    download(tmp_path, {"task.yaml": "1", "runs/dev.csv": "zeros", "STARTER.md": "1", "data/dev.csv": "1"})
    for path in ("runs/dev.csv", "runs/test.csv", "STARTER.md"):
        (tmp_path / path).write_text("mine")
    (tmp_path / "data/dev.csv").unlink()
    later = {"task.yaml": "2", "runs/dev.csv": "zeros", "runs/test.csv": "zeros", "STARTER.md": "2"}
    for _ in range(2):
        result = download(tmp_path, later | {"data/dev.csv": "1"})
        assert result.kept == ["STARTER.md", "runs/dev.csv", "runs/test.csv"]
        assert contents(tmp_path) == {
            **dict.fromkeys(result.kept, "mine"),
            "task.yaml": "2",
            "data/dev.csv": "1",
            "from-site/STARTER.md": "2",
            "from-site/runs/test.csv": "zeros",
        }


def test_a_folder_without_a_record_loses_nothing(tmp_path):
    (tmp_path / "run.csv").write_text("mine")
    copy = tmp_path / download(tmp_path, {"run.csv": "zeros"}).site_copies["run.csv"]
    copy.write_text("mine too")
    download(tmp_path, {"run.csv": "zeros"})
    assert sorted(contents(tmp_path).values()) == ["mine", "mine too", "zeros"]
