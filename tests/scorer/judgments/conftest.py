import pytest
from click.testing import CliRunner

from giuria_scorer.cli import main


@pytest.fixture
def giuria(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
