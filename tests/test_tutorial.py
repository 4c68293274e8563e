import re
import runpy
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def test_the_tutorial_does_what_it_says(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(DOCS.parent))
    script = runpy.run_path(str(DOCS / "tutorial/refresh.py"))
    verified, first, own, compared, passed, failed = script["run_page"](tmp_path)
    assert "24 of 24 images" in verified
    assert "24 images" in first and "points lost" in own
    assert "better" in compared
    assert "PASSED" in passed
    assert "FAILED" in failed and failed.endswith("Exit status 1\n")

    page = (DOCS / "tutorial.md").read_text("utf-8")
    assert page.count("```sh") == 6, "a block of commands was not run"
    for name in re.findall(r"\]\(tutorial/(\w+)\.jpg\)", page):
        assert (DOCS / f"tutorial/{name}.jpg").is_file()
        assert list(tmp_path.glob(f"overlays/{name}/{script['PHOTO']}.*"))
