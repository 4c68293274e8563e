import cv2
import numpy as np
import pytest

from detectors.common import rectangles
from detectors.common.synthetic import fonts, scene
from detectors.common.synthetic.demo import SCENES, write_demo
from detectors.common.synthetic.lettering import set_block, set_character
from detectors.common.synthetic.scenes import demo_scene
from harness.data import load_dataset
from harness.errors import InputError
from harness.support.paths import bundled


def test_a_seed_gives_one_scene_and_no_training_seed_gives_the_demo():
    first, again, other = (scene(seed, real_backgrounds=False) for seed in (1, 1, 2))
    assert np.array_equal(first.image, again.image) and np.array_equal(first.words, again.words)
    assert not np.array_equal(first.image, other.image)
    assert not np.array_equal(first.image, demo_scene(1)[0].image)


@pytest.mark.parametrize("seed", range(12))
def test_letters_lie_in_words_and_words_in_the_image(seed):
    photo = scene(seed, real_backgrounds=False)
    assert len(photo.words)
    assert (rectangles.share_inside(photo.letters, photo.words) > 0.999).all()
    assert (photo.words >= -1).all() and (photo.words[:, 2:] <= photo.image.shape[1::-1]).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_letters_box_reaches_its_ink_on_every_side(seed):
    block = set_block(np.random.default_rng(seed), 48, 2, 3, plain=True, mixed_sizes=True)
    for left, top, right, bottom in block.boxes.astype(int):
        assert cv2.boundingRect(block.ink[top:bottom, left:right]) == (0, 0, right - left, bottom - top)


def test_the_demo_writer_makes_a_data_set(tmp_path):
    write_demo(tmp_path / "scenes")
    samples = load_dataset(tmp_path / "scenes").samples
    assert len(samples) == SCENES
    assert list(samples[0].words.texts) == demo_scene(1)[1]


def test_the_bundled_demo_is_small_and_marked_synthetic():
    demo = load_dataset("demo")
    assert len(demo.samples) == SCENES and demo.card.synthetic
    assert sum(path.stat().st_size for path in (bundled("datasets") / "demo").rglob("*.*")) < 3_000_000


def test_missing_fonts_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_FONTS", str(tmp_path))
    with pytest.raises(InputError, match="HARNESS_FONTS"):
        fonts.font_families.__wrapped__()


@pytest.mark.parametrize("seed", range(6))
def test_a_lone_characters_box_is_its_ink(seed):
    block = set_character(np.random.default_rng(seed), 48)
    [[left, top, right, bottom]] = block.boxes.astype(int)
    assert len(block.characters) == 1
    assert cv2.boundingRect(block.ink[top:bottom, left:right]) == (0, 0, right - left, bottom - top)
