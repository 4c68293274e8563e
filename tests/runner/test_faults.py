import os
import resource
import signal
import struct
import sys
import zlib
from pathlib import Path

import psutil
import pytest

from harness import records
from harness.runner.identity import without_folders
from harness.runner.plan import Request, plan
from harness.runner.subjects import Selection


def gone(pid_file):
    try:
        return psutil.Process(int(Path(pid_file).read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_fault_costs_one_image(project, wait_for):
    for number in range(7, 11):
        project.add_image(number)
    small = Path("photos/img_8.png").read_bytes()
    Path("photos/img_8.png").write_bytes(small[:100])
    header = b"IHDR" + struct.pack(">II", 10_000, 10_000) + small[24:29]
    Path("photos/img_9.png").write_bytes(
        small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    )

    status, out, _ = project.cli(
        "run", "--detector", "toys:faulty", "--dataset", "photos", "--timeout", "2", "--workers", "1"
    )

    record = records.load(out.split("Record: ")[1].strip())
    causes = {2: "RuntimeError: cannot open secret.txt (toys.py:", 3: "timed out after 2 s", 4: "crashed"}
    causes |= {5: "nan", 6: "SystemExit", 7: "words", 8: "damaged", 9: "megapixels"}
    assert record.failures.keys() == {f"img_{number}" for number in causes}
    for number, cause in causes.items():
        assert cause in record.failures[f"img_{number}"]
    assert (status, record.scores["iou"].recall, record.scores["iou"].precision) == (1, 0.2, 1)
    assert "8 of 10 images failed; their words count as missed" in out
    wait_for(lambda: gone("child"))


@pytest.mark.parametrize(("blow", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_killed_run_resumes_and_leaves_no_worker(project, wait_for, blow, status):
    Path("stall").touch()
    # A shell's background jobs inherit an ignored SIGINT.
    run = project.start(
        "toys:detect", "--workers", "1", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_for(Path("stalled").exists)
    wait_for(lambda: sum(path.read_text().count("\n") for path in Path("results").glob(".*/*")) == 3)
    run.send_signal(blow)
    assert "Traceback" not in run.communicate(timeout=30)[1]
    assert run.returncode == status
    wait_for(lambda: gone("stalled"))
    Path("stall").unlink()
    project.calls()
    project.add_image(2, shade=50)

    resumed = project.run("toys:detect")

    assert project.calls() == [2, 4, 5, 6]
    assert resumed.found == project.run("toys:detect").found
    assert len(records.record_paths([Path("results")])) == 2


def test_a_full_disk_stops_the_run_clearly_and_it_resumes(project):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (800, 800))

    quiet = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    run = project.start("toys:detect", "--workers", "1", preexec_fn=little_room, env=quiet)
    last_line = run.communicate()[1].splitlines()[-1]
    assert run.returncode == 2 and "the same command resumes" in last_line
    (journal,) = Path("results").glob(".*/*")
    kept = journal.read_text().count("\n")
    assert 0 < kept < 6 and not journal.read_text().endswith("\n")
    project.calls()
    assert project.run("toys:detect").scores["iou"].hmean == 1
    assert len(project.calls()) == 6 - kept


def test_two_runs_share_a_results_folder(project):
    runs = [project.start("toys:detect", "--workers", "1") for _ in range(2)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    found, damaged = records.load_all([Path("results")])
    assert [record.scores["iou"].hmean for record in found.values()] == [1, 1] and not damaged


@pytest.mark.parametrize("changed", ["mine.py", "parts/helper.py", "parts/deep.py", "best.pt", "given.dat"])
def test_a_change_to_anything_that_the_detector_uses_changes_the_key(project, changed):
    Path("parts").mkdir()
    Path("mine.py").write_text(
        "def detect(image, weights='', size=1):\n    import parts.helper\n    open('best.pt')\n"
    )
    Path("parts/helper.py").write_text("from . import deep\n")
    for name in "parts/deep.py", "best.pt", "given.dat", "unused.py":
        Path(name).write_text(f"# {name}\n")
    selection = Selection("photos")

    def key(**more):
        return plan(
            Request("mine:detect", {"weights": "given.dat", **more}, selection), selection.open()
        ).work_key

    before = key()
    Path("unused.py").write_text("# edited\n")
    assert key() == key(size="1") == before != key(size="2")
    Path(changed).write_text(Path(changed).read_text() + "# edited\n")
    assert key() != before


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/a b/models/best.pt", "best.pt"),
        ("--model=/opt/m.onnx", "--model=m.onnx"),
        ("No such file: 'C:\\Users\\me\\x.png'", "No such file: 'x.png'"),
        ("models/best.pt", "models/best.pt"),
        ("{here}/runs/a/best.pt", "runs/a/best.pt"),
        ("a / b / c, 1/2/3", "a / b / c, 1/2/3"),
    ],
)
def test_absolute_paths_are_cut_from_records(text, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert without_folders(text.format(here=Path.cwd())) == expected


def test_a_worker_with_other_code_stops_the_run(project):
    Path("moving.py").write_text("open(__file__, 'a').write('#')\ndetect = lambda image: []\n")
    status, _, err = project.cli(
        "run", "--detector", "moving:detect", "--dataset", "photos", "--workers", "1"
    )
    assert status == 2 and "differ from those the run began with" in err


def test_a_fresh_run_that_is_stopped_does_not_resume_with_older_work(project):
    Path("halting.py").write_text(
        "from pathlib import Path\n"
        "from harness import InputError\n"
        "def detect(image):\n"
        "    right, last = map(int, Path('unseen.txt').read_text().split())\n"
        "    if image.shape[1] - 200 > last:\n"
        "        raise InputError('stop')\n"
        "    return [[0, 0, right, 9]]\n"
    )
    command = "run", "--detector", "halting:detect", "--dataset", "photos", "--workers", "1"
    for state, options in ("10 5", ()), ("20 0", ["--fresh"]):
        Path("unseen.txt").write_text(state)
        assert project.cli(*command, *options)[0] == 2
    Path("unseen.txt").write_text("20 6")
    assert project.run("halting:detect").detections().boxes.bounds[:, 2].tolist() == [20] * 6


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_a_name_that_no_record_can_hold_is_refused_before_the_work(project):
    for name in "img_1.png", "gt_img_1.txt":
        Path("photos", name).rename(Path("photos", name.replace("img_1", "caf\udce9")))
    status, _, err = project.cli("run", "--detector", "toys:detect", "--dataset", "photos")
    assert (status, "not UTF-8" in err, project.calls()) == (2, True, [])


def test_a_detectors_error_cannot_steer_the_terminal(project):
    Path("loud.py").write_text("def detect(image):\n    raise ValueError('\\x1b[2J')\n")
    status, out, err = project.cli("run", "--detector", "loud:detect", "--dataset", "photos", "--limit", "1")
    assert (status, "\\x1b[2J" in out, "\x1b" in out + err) == (1, True, False)
