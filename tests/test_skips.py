"""In CI a skipped test fails, unless it needs the real data that may lie beside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

FILES = {
    "test_bodies.py": """
def test_passes(): pass
def test_needs_real_data(shared): pass
@pytest.mark.xfail(reason="a known fault")
def test_expected_failure(): assert False
def test_call(): pytest.skip("no reason")
@pytest.mark.skipif(True, reason="no LaTeX")
def test_mark(): pass
@pytest.fixture
def browser(): pytest.skip("no browser")
def test_fixture(browser): pass
@pytest.mark.parametrize("case", [])
def test_no_cases(case): pass
""",
    "test_import.py": 'pytest.importorskip("a_module_that_is_not_installed")',
    "test_samples.py": 'pytest.skip("the samples are not beside this checkout", allow_module_level=True)',
    "inner/test_module.py": 'pytest.skip("no compiler", allow_module_level=True)',
}
ALLOWED = {"test_needs_real_data", "test_expected_failure", "test_samples"}
FORBIDDEN = {"test_call", "test_mark", "test_fixture", "test_no_cases", "test_import", "test_module"}


def run_suite(tmp_path, ci, *options):
    """Runs FILES under the real conftest. Returns the exit code, the skipped tests and the failed ones."""
    folder, report = tmp_path / "checkout/tests", tmp_path / "report.xml"
    (folder / "inner").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("conftest.py"), folder)
    for name, text in FILES.items():
        (folder / name).write_text(f"import pytest\n{text}\n")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env |= {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "--continue-on-collection-errors", f"--junitxml={report}"]
    done = subprocess.run([*command, *options, "tests"], cwd=folder.parent, env=env, capture_output=True)
    cases = ElementTree.parse(report).findall(".//testcase")

    def names(*tags):
        found = (case.get("name") for case in cases if any(part.tag in tags for part in case))
        return {name.split("[")[0].split(".")[-1] for name in found}

    return done.returncode, names("skipped"), names("failure", "error")


@pytest.mark.parametrize("options", [(), ("-p", "xdist.plugin", "-n", "1")], ids=["one process", "xdist"])
def test_in_ci_only_absent_real_data_may_skip_a_test(tmp_path, options):
    assert run_suite(tmp_path, "true", *options) == (1, ALLOWED, FORBIDDEN)


def test_elsewhere_any_skip_is_allowed(tmp_path):
    assert run_suite(tmp_path, "") == (0, ALLOWED | FORBIDDEN, set())
