import json
import os
import resource
import signal
import struct
import sys
import zlib
from pathlib import Path

import psutil
import pytest

import harness
from harness import records
from harness.runner.privacy import shareable


def gone(pid_file):
    try:
        return psutil.Process(int(Path(pid_file).read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_fault_costs_one_image(project, wait_for):
    for number in range(7, 13):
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
    causes |= {10: "returned None", 11: "valid Unicode"}
    assert record.failures.keys() == {f"img_{number}" for number in causes}
    for number, cause in causes.items():
        assert cause in record.failures[f"img_{number}"]
    assert (status, record.scores["iou"].recall, record.scores["iou"].precision) == (1, 2 / 12, 1)
    assert "10 of 12 images failed; their words count as missed" in out
    wait_for(lambda: gone("child") and gone("orphan"))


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

    _, out, err = project.cli("run", "--detector", "toys:detect", "--dataset", "photos", "--json")

    assert "resuming: 2 of 6" in err
    assert records.load(json.loads(out)["record"]).found == project.run("toys:detect").found
    assert len(records.record_paths([Path("results")])) == 2


def test_a_full_disk_stops_the_run_clearly_and_it_resumes(project):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1200, 1200))

    quiet = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    run = project.start("toys:detect", "--workers", "1", preexec_fn=little_room, env=quiet)
    last_line = run.communicate()[1].splitlines()[-1]
    assert run.returncode == 2 and "the same command resumes" in last_line
    (journal,) = Path("results").glob(".*/*")
    kept = journal.read_text().count("\n")
    assert 0 < kept < 6 and not journal.read_text().endswith("\n")
    project.calls()
    status, out, err = project.cli(
        "run", "--detector", "toys:detect", "--dataset", "photos", "--workers", "1"
    )
    assert (status, f"resuming: {kept} of 6" in err, "100.00" in out) == (0, True, True)


def test_two_runs_share_a_results_folder(project):
    runs = [project.start("toys:detect", "--workers", "1") for _ in range(2)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    found, damaged = records.load_all([Path("results")])
    assert [record.scores["iou"].hmean for record in found.values()] == [1, 1] and not damaged


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/a b/models/best.pt", "best.pt"),
        ("--model=/opt/m.onnx", "--model=m.onnx"),
        ("No such file: 'C:\\Users\\me\\x.png'", "No such file: 'x.png'"),
        ("models/best.pt", "models/best.pt"),
        ("~/models/best.pt", "~/models/best.pt"),
        ("ocr --api-key abc --tokens 5", "ocr --api-key HIDDEN --tokens 5"),
        ("401 for v1?access_token=abc&size=2", "401 for v1?access_token=HIDDEN&size=2"),
        ("{here}/runs/a/best.pt", "runs/a/best.pt"),
        ("/home/me/models/", "models/"),
        ("cannot open '/home/me/models/': no such folder", "cannot open 'models/': no such folder"),
        ("ocr --models /opt/models/ --fast", "ocr --models models/ --fast"),
        ("{here}/", "./"),
        ("a / b / c, 1/2/3", "a / b / c, 1/2/3"),
    ],
)
def test_absolute_paths_and_credentials_are_cut_from_records(text, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert shareable(text.format(here=Path.cwd())) == expected


def test_a_worker_with_other_code_stops_the_run(project):
    Path("moving.py").write_text("open(__file__, 'a').write('#')\ndetect = lambda image: []\n")
    status, _, err = project.cli(
        "run", "--detector", "moving:detect", "--dataset", "photos", "--workers", "1"
    )
    assert status == 2 and "differ from those the run began with" in err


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


def test_an_image_without_confidences_fails_alone(project):
    Path("uneven.py").write_text(
        "from toys import bar\n"
        "def detect(image):\n"
        "    return {202: [bar(image)], 203: []}.get(image.shape[1], [[*bar(image), 0.5]])\n"
    )
    record = project.run("uneven:detect", status=1)
    assert list(record.failures) == ["img_2"] and "no confidences" in record.failures["img_2"]
    assert record.detections().boxes.confidences.tolist() == [0.5] * 4


def test_an_image_past_the_pair_limit_fails_alone(project):
    Path("photos/gt_img_2.txt").write_text("12,20,111,39,word\n" * 2000)
    Path("crowd.py").write_text(
        "from toys import bar\n"
        "def detect(image):\n"
        "    return [bar(image)] * (50_000 if image.shape[1] == 202 else 1)\n"
    )
    record = project.run("crowd:detect", status=1)
    assert list(record.failures) == ["img_2"]
    assert record.scores["iou"].counts["one_to_one"] == 5


def test_a_class_that_returns_none_fails(project):
    Path("mute.py").write_text(
        "from harness.api import Detector\nclass Mute(Detector):\n    def detect(self, image): pass\n"
    )
    assert "returned None" in project.run("mute:Mute", "--limit", "1", status=1).failures["img_1"]


def test_a_program_that_fails_and_leaves_a_child_is_not_waited_for(project, wait_for):
    command = "command:sh -c 'setsid sleep 600 & echo $! > child; exit 3' {image}"
    record = project.run(command, "--limit", "1", "--timeout", "60", status=1)
    assert "exited with status 3" in record.failures["img_1"]
    wait_for(lambda: gone("child"))


@pytest.mark.parametrize(
    ("row", "columns"), [("top, left, bottom, right", "y1,x1,y2,x2"), ("left, top, 99, 19", "x,y,w,h")]
)
def test_misread_coordinates_stop_the_run_and_lose_no_detection(project, row, columns):
    Path("odd.py").write_text(
        f"from toys import bar\ndef detect(image):\n"
        f"    left, top, right, bottom = bar(image)\n    return [[{row}]]\n"
    )
    for number in range(1, 7):  # So far right that a width cannot pass for an edge.
        project.add_image(number, left=100)
    status, _, err = project.cli("run", "--detector", "odd:detect", "--dataset", "photos", "--workers", "1")
    assert (status, records.record_paths([Path("results")])) == (2, [])
    (kept,) = Path("results/unscored").iterdir()
    assert str(kept) in err
    assert harness.evaluate("photos", kept, "iou", det_columns=columns)["iou"].hmean == 1
