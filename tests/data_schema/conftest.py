import pytest

from giuria_data_schema.create.synthetic import write_demo
from giuria_data_schema.create.synthetic_kinds import write_kinds_demo


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo task at a tenth of its size. Tests must not change it."""
    return write_demo(tmp_path_factory.mktemp("demo"), scale=0.1)


@pytest.fixture
def tiny_pieces(monkeypatch):
    """Reads files 64 bytes at a time, so that small tests cross many block boundaries."""
    monkeypatch.setattr("giuria_data_schema.tables.files.PIECE", 64)


@pytest.fixture(scope="session")
def kinds_demo(tmp_path_factory):
    """The folder of the synthetic task of every kind. Tests must not change it."""
    write_kinds_demo(folder := tmp_path_factory.mktemp("kinds"))
    return folder
