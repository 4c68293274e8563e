import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import Accumulator, Boxes, evaluate
from harness.errors import InputError

WORD, OTHER = [0, 0, 100, 20], [0, 100, 100, 120]
CORNERS = [[0, 0], [100, 0], [100, 20], [0, 20]]


@pytest.mark.parametrize(
    "found",
    [
        [WORD],
        [(*WORD, 0.9)],
        np.array([WORD], dtype=np.uint8),
        [CORNERS],
        [CORNERS[::-1]],
        np.reshape(CORNERS, (1, 8)),
        np.reshape(CORNERS, (1, 4, 1, 2)),
        [[[0, 0], [50, 0], *CORNERS[1:]]],
        {"boxes": [WORD], "scores": np.array([0.9]), "labels": [1]},
        {"polygons": [np.array(CORNERS)]},
        Boxes.from_rectangles([WORD]),
    ],
)
def test_boxes_in_any_usual_form(found):
    assert evaluate([[WORD, OTHER]], [found], "iou")["iou"].credits.tolist() == [[1, 2, 1, 1]]


def test_polygons_of_several_lengths_and_images_with_nothing():
    polygons = [CORNERS, [0, 100, 100, 100, 100, 110, 100, 120, 0, 120]]
    result = evaluate([polygons, [], [WORD]], [[WORD, OTHER], np.empty((0, 4)), None])
    assert result.metrics() == pytest.approx({"iou/precision": 1, "iou/recall": 2 / 3, "iou/hmean": 0.8})


def test_tensors_as_a_model_returns_them():
    torch = pytest.importorskip("torch")
    boxes = torch.tensor([[WORD, OTHER]], dtype=torch.bfloat16, requires_grad=True)
    targets = [{"boxes": boxes[0], "ignore": torch.tensor([False, True])}]
    for outputs in (
        boxes,
        [list(boxes[0])],
        [{"boxes": boxes[0], "scores": torch.ones(2, requires_grad=True)}],
    ):
        metric = Accumulator("iou")
        metric.update(targets, outputs, ids=torch.tensor([7]))
        scoring = metric.compute()["iou"]
        assert (list(scoring.ids), scoring.credits.tolist()) == (["7"], [[1, 1, 1, 1]])


@pytest.mark.parametrize(("box_format", "box"), [("xywh", [10, 10, 100, 20]), ("cxcywh", [60, 20, 100, 20])])
def test_box_formats(box_format, box):
    found = evaluate([[box]], [[]], "iou", box_format=box_format)["iou"]
    assert found.words.boxes["0"].bounds.tolist() == [[10, 10, 110, 30]]


@pytest.mark.parametrize(
    ("truth", "detections", "message"),
    [
        ([WORD], [WORD], "a list of their own"),
        ([CORNERS], [CORNERS], "a list of their own"),
        ({"boxes": [WORD]}, {"boxes": [WORD]}, "dictionary in a list"),
        ([[WORD]], [[WORD], [WORD]], "2 images, but 1"),
        ([[WORD]], [[[0, 0, np.nan, 20]]], "image 0, box 0: nan"),
        ([[WORD]], [[[*WORD, 0.9, 1]]], "ambiguous"),
        ([[WORD]], [[WORD, [*WORD, 0.9]]], "several lengths"),
        ([[WORD]], [{"boxes": [WORD], "scores": [0.9, 0.8]}], "list of 1 confidences"),
        ([[WORD]], [{"rects": [WORD]}], "expected the key"),
        ([[WORD]], ["text"], "detections of image 0"),
        ([[WORD]] * 2, [[WORD], [[*WORD, 0.9]]], "has confidences and image 0 has none"),
        ([[[*WORD, 0.9]]], [[WORD]], "truth goes first"),
        ({"a": [WORD]}, {"b": [WORD]}, "found b; expected a"),
        ([], [], "no image"),
    ],
)
def test_mistakes_are_named(truth, detections, message):
    with pytest.raises(InputError, match=message):
        evaluate(truth, detections)


def test_repairs_and_missing_images_warn():
    with pytest.warns(UserWarning, match="image 0, box 0: corners were swapped"):
        assert evaluate([[WORD]], [[[100, 0, 0, 20]]])["iou"].hmean == 1
    with pytest.warns(UserWarning, match="1 of 2 images"):
        assert evaluate({"a": [WORD], "b": [WORD]}, {"b": [WORD]})["iou"].recall == 0.5


def test_files_against_arrays(tmp_path):
    (tmp_path / "gt_img_1.txt").write_text("0,0,100,20,word\n")
    result = evaluate(tmp_path, {"photos/img_1.jpg": [WORD]})
    assert list(result) == ["icdar13", "deteval", "wolf", "iou"]
    assert re.search(r"deteval +100\.00", str(result))
    assert result.curves().scores["hmean"] == 1
    with pytest.raises(InputError, match="as a mapping"):
        evaluate(tmp_path, [[WORD]])


def test_batches_and_processes_add_up_to_the_whole_set():
    rng = np.random.default_rng(0)
    truth = [np.add(WORD, 30.0 * np.arange(rng.integers(5))[:, None]) for _ in range(20)]
    found = [
        np.column_stack([words + rng.normal(0, 6, words.shape), rng.random(len(words))]) for words in truth
    ]
    whole = evaluate(truth, found).metrics()
    first, second = Accumulator(), Accumulator()
    for metric, batch in (first, slice(0, 7)), (first, slice(7, 8)), (second, slice(8, 20)):
        metric.update(truth[batch], found[batch])
    for reused_buffer in found:
        reused_buffer[:] = 0
    first.merge(pickle.loads(pickle.dumps(second)))
    assert first.compute().metrics() == whole
    assert 0 < whole["iou/average_precision"] < 1
    first.reset()
    with pytest.raises(InputError, match="no image"):
        first.compute()


def test_an_image_that_a_sampler_repeats_counts_once():
    metric = Accumulator("iou")
    metric.update([[WORD], [WORD]], [[WORD], []], ids=["a", "b"])
    metric.update([[WORD]], [[WORD]], ids=["a"])
    with pytest.raises(InputError, match="different ground truth"):
        metric.update([[OTHER]], [[]], ids=["b"])
    assert metric.compute()["iou"].recall == 0.5


def test_the_examples_in_the_docs_run():
    page = (Path(harness.__file__).parents[1] / "docs" / "python.md").read_text()
    names = {"loader": [(None, [{"boxes": [WORD]}])], "model": lambda _: [{"boxes": [WORD], "scores": [0.9]}]}
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(example, names)
    assert names["metric"].compute()["iou"].hmean == 1


@pytest.mark.filterwarnings("ignore")
def test_real_submissions_get_the_reference_scores(submissions):
    for case in json.loads((submissions / "expected.json").read_text()):
        result = evaluate(submissions / case["gt"], submissions / case["detections"], list(case["scores"]))
        for name, expected in case["scores"].items():
            found = {key: result[name].scores[key] for key in expected}
            assert found == pytest.approx(expected, abs=2e-6 if name == "wolf" else 1e-9), (
                case["detections"],
                name,
            )


@pytest.mark.parametrize(
    ("labels", "icdar13", "deteval", "iou"),
    [
        ("icdar13/gt_with_dontcare.zip", 0.9983541936710624, 0.9912014312273799, 0.9990859232175503),
        ("../data/icdar13/Challenge2_Test_Task1_GT", 0.9992692728533763, 0.9921267509969671, 1),
    ],
)
def test_the_words_themselves_score_as_they_do_in_the_reference(submissions, labels, icdar13, deteval, iou):
    words = evaluate(submissions / labels, submissions / "icdar13/lisaflyz.zip", "iou")["iou"].words.boxes
    found = {name: boxes.bounds[~boxes.ignore] for name, boxes in words.items()}
    expected = {"icdar13": icdar13, "deteval": deteval, "iou": iou}
    expected |= {"tedeval": 0.9967165641449329, "cleval": 0.9922730746370043, "wolf": 0.992127}
    for name, scoring in evaluate(submissions / labels, found, list(expected)).items():
        assert scoring.hmean == pytest.approx(expected[name], abs=2e-6 if name == "wolf" else 1e-9)
