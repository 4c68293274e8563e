import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from harness.errors import InputError

pytest_plugins = ["tests.fixtures.files", "tests.fixtures.project", "tests.fixtures.shelf"]

SHARED = Path(__file__).resolve().parents[2] / "shared"
REAL_DATA = Path(os.environ.get("HARNESS_DATA") or SHARED / "data")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """pydensecrf does not build on Python 3.13 or later, so there the tests that need it skip."""
    try:
        return (yield)
    except (InputError, ModuleNotFoundError) as error:
        if "pydensecrf" in str(error) and not find_spec("pydensecrf"):
            pytest.skip("needs pydensecrf")
        raise


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path_factory):
    """No test downloads, or sees the user's data, cache or weights, unless it asks."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HARNESS_OFFLINE", "1")
    monkeypatch.setenv("HARNESS_CACHE", str(home / "cache"))
    monkeypatch.setenv("HARNESS_DATA", str(home / "data"))
    monkeypatch.delenv("HARNESS_WEIGHTS", raising=False)


@pytest.fixture
def real_data(monkeypatch):
    if not (REAL_DATA / "icdar13").is_dir():
        pytest.skip("needs the real data sets: set HARNESS_DATA")
    monkeypatch.setenv("HARNESS_DATA", str(REAL_DATA))
    return REAL_DATA


@pytest.fixture
def submissions():
    if not (SHARED / "submissions").is_dir():
        pytest.skip("needs the real submissions in ../shared/submissions")
    return SHARED / "submissions"
