from dataclasses import replace

import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from detectors.common.synthetic.scenes import demo_scene  # noqa: E402
from detectors.common.view import View  # noqa: E402
from detectors.components.table import Components  # noqa: E402
from detectors.multilevel_cc.classifier import paper_crops  # noqa: E402
from detectors.multilevel_cc.training import paper, paper_examples  # noqa: E402
from detectors.multilevel_cc.training.networks import paper_network, without_batch_norm  # noqa: E402
from detectors.multilevel_cc.training.turning import TurnedImage  # noqa: E402
from harness.api import Training  # noqa: E402
from harness.errors import InputError  # noqa: E402
from harness.plugins.registry import load_detector  # noqa: E402


@pytest.fixture
def two_photos(monkeypatch):
    photos = [replace(demo_scene(fold)[0], fold=fold) for fold in range(2)]
    source = paper_examples.Source(((640, 640),), 0.3, 0.7, most_text=20, most_background=20)
    monkeypatch.setattr(paper_examples, "SOURCES", {"icdar13": source})
    monkeypatch.setattr(paper_examples, "real_photos", lambda name: iter(photos))
    return photos


def test_the_solver_is_the_papers():
    solver = paper.SOLVER
    assert (solver.kind, solver.steps, solver.rate, solver.weight_decay) == ("sgd", 10_000, 1e-3, 5e-4)


def test_folding_leaves_the_papers_layers_and_the_same_outputs():
    torch.manual_seed(0)
    network, crops = paper_network(), torch.randint(0, 256, (8, 96, 96, 3), dtype=torch.uint8)
    network(crops)  # Moves the normalisations away from the identity.
    folded = without_batch_norm(network)
    layers = " ".join(type(layer).__name__ for layer in folded[1:])
    assert (
        layers == "Conv2d Conv2d MaxPool2d ReLU Conv2d ReLU Conv2d MaxPool2d ReLU Flatten Linear ReLU Linear"
    )
    assert [layer.out_features for layer in folded if isinstance(layer, torch.nn.Linear)] == [160, 2]
    assert torch.allclose(folded(crops), network.eval()(crops), rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("surround", [True, False])
def test_training_cuts_the_crops_that_detection_cuts(two_photos, surround):
    examples = paper_examples.paper_examples(load_detector("multilevel_cc:paper").settings)
    rows = np.flatnonzero(examples.components.images == 0)
    chosen = examples.components[rows]
    components = Components.of(chosen.boxes, np.ones(len(rows)), chosen.colours, 0, np.empty((len(rows), 0)))
    expected = paper_crops(View(two_photos[0].image, 640), components, surround)
    assert np.abs(examples.crops(rows, surround).astype(int) - expected).mean() < 0.1


def test_training_leaves_out_its_fold_and_writes_what_the_same_settings_load(
    two_photos, monkeypatch, tmp_path
):
    monkeypatch.setattr(paper, "SOLVER", replace(paper.SOLVER, steps=8, batch=4))
    monkeypatch.setattr(paper, "NORMALISATION_BATCHES", 1)
    cut, seen_folds = paper_examples.PaperExamples.crops, set()

    def watched(examples, rows, surround, random=None):
        if random is not None:
            seen_folds.update(examples.components.folds[rows].tolist())
        return cut(examples, rows, surround, random)

    monkeypatch.setattr(paper_examples.PaperExamples, "crops", watched)
    detector = load_detector("multilevel_cc:paper", {"seed": 7, "fold": 1})
    with pytest.raises(InputError, match="paper-seed7-fold1"):
        detector.weight_files()
    written = detector.train(Training(tmp_path))
    assert seen_folds == {0}
    monkeypatch.setenv("HARNESS_WEIGHTS", str(tmp_path))
    assert detector.weight_files() == written


@pytest.mark.parametrize("degrees", [0, 20, -45, 90, -110])
def test_a_component_of_a_turned_image_is_placed_where_it_was_drawn(degrees):
    image = np.zeros((200, 300, 3), np.uint8)
    cv2.circle(image, (70, 140), 15, (255, 255, 255), -1)
    turned = TurnedImage.of(image, degrees)
    left, top, width, height = cv2.boundingRect((turned.image[..., 0] > 128).view(np.uint8))
    found = np.array([[left, top, left + width - 1, top + height - 1]])
    assert turned.in_original(found)[0] == pytest.approx([55, 125, 85, 155], abs=1.5)


def test_a_quarter_turn_swaps_a_components_sides():
    turned = TurnedImage.of(np.zeros((200, 300, 3), np.uint8), 90)
    assert turned.image.shape == (300, 200, 3)
    [[left, top, right, bottom]] = turned.in_original(np.array([[10, 20, 19, 59]]))
    assert (right - left + 1, bottom - top + 1) == pytest.approx((40, 10))
