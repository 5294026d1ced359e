"""A small synthetic task, and tiny stand-ins for pretrained models, so that nothing is downloaded."""

import pytest

from giuria_baselines.catalog import BASELINES, Options
from giuria_baselines.extras import has_extra
from giuria_data_schema.task.loading import load_task
from tests.baselines.synthetic import write_bert, write_pipeline, write_task


@pytest.fixture(scope="session")
def task_folder(tmp_path_factory):
    return write_task(tmp_path_factory.mktemp("task"))


@pytest.fixture(scope="session")
def task(task_folder):
    return load_task(task_folder)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    pytest.importorskip("transformers", reason="needs the neural extra")
    return str(write_bert(tmp_path_factory.mktemp("bert")))


@pytest.fixture(scope="session")
def tiny_pipeline(tmp_path_factory):
    pytest.importorskip("spacy", reason="needs the syntax extra")
    return str(write_pipeline(tmp_path_factory.mktemp("pipeline")))


@pytest.fixture(scope="session")
def options_for(request):
    """Options that make a baseline quick. Skips the test where the baseline's extra is missing."""

    def options(name):
        baseline = BASELINES[name]
        if not has_extra(baseline.extra):
            pytest.skip(f"needs the {baseline.extra} extra")
        fixtures = {"model": "tiny_model", "pipeline": "tiny_pipeline"}
        return Options(
            **{
                key: request.getfixturevalue(value)
                for key, value in fixtures.items()
                if key in baseline.options
            }
        )

    return options
