"""A model file comes from a stranger: it may be anything, and must never run code."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from giuria_baselines import build, load_model, save_model
from giuria_baselines.extras import has_extra
from giuria_baselines.features.syntax import PosTags
from giuria_data_schema.errors import Refusal, TooLarge
from giuria_data_schema.limits import Limits
from tests.baselines.synthetic import posts


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def saved(tmp_path):
    save_model(build("svm").fit(*posts(30)), tmp_path / "svm.model")
    return tmp_path / "svm.model"


def rewrite(path, old="", new="", **replaced):
    with np.load(path) as file:
        arrays = dict(file)
    document = arrays["giuria"].tobytes().decode()
    assert old in document
    arrays["giuria"] = np.frombuffer(document.replace(old, new, 1).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays | replaced)


def test_pickles_are_never_run(saved, tmp_path):
    trap = Trap(tmp_path / "sprung")
    (tmp_path / "pickle").write_bytes(pickle.dumps(trap))
    rewrite(saved, array0=np.array([trap]))
    for path in (saved, tmp_path / "pickle"):
        with pytest.raises(Refusal, match="not a Giuria model"):
            load_model(path)
    assert not trap.path.exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"Ngrams"', '"Popen"'),
        ('"Ngrams"', '"subprocess.Popen"'),
        ('"Ngrams"', '"cached_property"'),
        ('"Ngrams"', '"_Network"'),
        ('"steps"', '"class_names_": ["a"], "steps"'),
        ('"unit"', '"__class__": 1, "unit"'),
        ('"unit"', '"fit": 1, "unit"'),
        ('"n_jobs": null', '"n_jobs": 500'),
        ('"memory": null', '"memory": "anywhere"'),
        ('"levels"', '"longest": 1000000000, "levels": [], "unused"'),
        ('"weights_"', '"other"'),
        ('{"array": "array0"}', json.dumps({"sparse": [[1], [9], [9], 2, 2]})),
        ('"model": ', '"model": ' + "[" * 5000),
    ],
)
def test_a_changed_model_is_refused(saved, old, new):
    rewrite(saved)
    load_model(saved)
    rewrite(saved, old, new)
    with pytest.raises(Refusal, match="not a Giuria model"):
        load_model(saved)


def test_a_damaged_file_is_refused(saved):
    whole = saved.read_bytes()
    with np.load(saved) as file:
        inside = whole.index(file["array0"].tobytes())
    flipped = whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :]
    for content in (b"", b"id,label\n", whole[: len(whole) // 2], flipped):
        saved.write_bytes(content)
        with pytest.raises(Refusal, match="damaged"):
            load_model(saved)


def test_a_model_of_another_version_says_so(saved):
    rewrite(saved, '"format": 1', '"format": 2')
    with pytest.raises(Refusal, match="Another version"):
        load_model(saved)


def test_an_archive_that_unpacks_to_too_much_is_refused(saved):
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("bomb.npy", bytes(5_000_000))
    with pytest.raises(TooLarge):
        load_model(saved, Limits(unpacked_bytes=1_000_000))


def test_a_foreign_estimator_is_not_saved_and_spoils_no_file(saved):
    before = saved.read_bytes()
    with pytest.raises(TypeError, match="DummyClassifier"):
        save_model(DummyClassifier(), saved)
    assert saved.read_bytes() == before


@pytest.mark.skipif(not has_extra("syntax"), reason="needs the syntax extra")
def test_a_pipeline_s_name_imports_no_other_package():
    with pytest.raises(Refusal, match="neither an installed spaCy pipeline"):
        PosTags("numpy").transform(["casa"])
