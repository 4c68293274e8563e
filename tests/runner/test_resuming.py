"""Earlier work is reused when it still holds, and only then."""

import json
from pathlib import Path

import pytest

from harness import records
from harness.errors import InputError
from harness.runner.evaluation_sets import open_set
from harness.runner.plan import plan
from harness.runner.request import RunRequest
from harness.runner.selection import Selection

HALTING = """
from pathlib import Path
from harness import InputError
from toys import note

def detect(image):
    number = image.shape[1] - 200
    note(number)
    right, last = map(int, Path("unseen.txt").read_text().split())
    if number > last:
        raise InputError("stop")
    if not right:
        raise OSError("no model")
    return {"boxes": [[0, 0, right, 9]], "texts": [f"né {number}"]} if number > 1 else []
"""


@pytest.fixture
def halting(project):
    """Runs a detector that reads a file that the harness can't know of, and stops after image `last`."""
    Path("halting.py").write_text(HALTING)

    def run(right, last, *options):
        Path("unseen.txt").write_text(f"{right} {last}")
        project.calls()
        command = "run", "--detector", "halting:detect", "--dataset", "photos", "--workers", "1"
        status, _, err = project.cli(*command, *options)
        return status, err

    return run


def found():
    (path,) = records.record_paths([Path("results")])
    return records.load(path).detections().boxes


def test_a_resumed_run_keeps_its_texts_and_repeats_only_a_few_images(project, halting):
    assert halting(10, 5)[0] == 2
    assert halting(10, 6)[0] == 0
    assert set(project.calls()) == {1, 2, 5, 6}
    assert found().texts == [f"né {number}" for number in range(2, 7)]


def test_work_is_done_again_when_a_finished_image_changes(halting):
    halting(10, 4)
    status, err = halting(20, 6)
    assert (status, "done again" in err) == (0, True)
    assert found().bounds[:, 2].tolist() == [20] * 5


def test_work_is_kept_when_it_cannot_be_checked(halting):
    halting(10, 4)
    status, err = halting(0, 6)
    assert (status, "cannot resume" in err, "no model" in err) == (2, True, True)
    assert "resuming: 4 of 6" in halting(10, 6)[1]


def test_fresh_discards_other_work_and_resumes_its_own(halting):
    halting(10, 5)
    assert "resuming" not in halting(10, 3, "--fresh")[1]
    status, err = halting(10, 6, "--fresh")
    assert (status, "resuming: 3 of 6" in err, "to start again, delete" in err) == (0, True, True)
    assert not list(Path("results/.unfinished").iterdir())


def sweep(project, *options):
    status, out, err = project.cli("sweep", "sweep.toml", "--json", "--workers", "1", *options)
    return json.loads(out)["runs"] if status == 0 else err


def test_a_sweep_never_prints_an_old_score_for_an_undeclared_function(project, halting):
    Path("sweep.toml").write_text('[[grid]]\ndetectors = ["halting:detect"]\ndatasets = ["photos"]')
    for _ in range(2):
        Path("unseen.txt").write_text("10 6")
        (run,) = sweep(project)
        assert (run["skipped"], set(project.calls())) == (False, {1, 2, 3, 4, 5, 6})


def test_an_interrupted_fresh_sweep_keeps_the_runs_that_it_finished(project, halting):
    grid = '[[grid]]\ndetectors = ["halting:detect"]\ndatasets = ["photos"]\n'
    Path("sweep.toml").write_text(f"{grid}limit = 4\n{grid}")
    Path("unseen.txt").write_text("10 5")
    assert "stop" in sweep(project, "--fresh")
    Path("unseen.txt").write_text("10 6")
    project.calls()
    assert [run["skipped"] for run in sweep(project, "--fresh")] == [True, False]
    assert 3 not in project.calls()
    assert len(list(Path("results").glob("*.json"))) == 2


@pytest.mark.parametrize("changed", ["mine.py", "parts/deep/helper.py", "config.yaml", "given.dat"])
def test_a_change_to_any_declared_file_changes_the_key(project, changed):
    Path("parts/deep").mkdir(parents=True)
    Path("mine.py").write_text(
        "from harness.api import depends_on\n"
        "@depends_on('parts', 'config.yaml')\n"
        "def detect(image, weights='', size=1, device='cpu'): ...\n"
    )
    for name in "parts/deep/helper.py", "config.yaml", "given.dat", "unused.py":
        Path(name).write_text(f"# {name}\n")
    selection = Selection("photos")

    def key(**more):
        planned = plan(
            RunRequest("mine:detect", {"weights": "given.dat", **more}, selection), open_set(selection)
        )
        assert planned.detector.declares_files
        return planned.detection_key

    before = key()
    Path("unused.py").write_text("# edited\n")
    Path("parts/__pycache__").mkdir()
    assert key() == key(size="1") == before
    assert before not in (key(size="2"), key(device="cuda"))
    Path(changed).write_text(Path(changed).read_text() + "# edited\n")
    assert key() != before
    Path("config.yaml").unlink()
    with pytest.raises(InputError, match=r"depends on .*config\.yaml"):
        key()


def test_a_folder_that_only_a_setting_names_is_not_taken_as_declared(project):
    Path("mine.py").write_text(
        "from harness.api import depends_on\n@depends_on('parts')\ndef detect(image, model=''): ...\n"
    )
    Path("parts/a").mkdir(parents=True)
    Path("elsewhere").mkdir()
    selection = Selection("photos")
    for folder, declared in ("parts/a", True), ("elsewhere", False):
        planned = plan(RunRequest("mine:detect", {"model": folder}, selection), open_set(selection))
        assert planned.detector.declares_files == declared
