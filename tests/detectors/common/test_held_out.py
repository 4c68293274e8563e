import pytest

from detectors.common.training.photos import HELD_OUT_PHOTOS, is_level, split_samples
from harness.boxes import Boxes
from harness.data import load_dataset
from harness.errors import InputError


@pytest.mark.parametrize("source", HELD_OUT_PHOTOS)
def test_no_photo_is_both_held_out_and_learnt_from(real_data, source):
    try:
        everything = {sample.id for sample in load_dataset(source, "train").samples}
    except InputError:
        pytest.skip(f"{source}'s training photos are absent")
    training, held_out = ({sample.id for sample in part} for part in split_samples(source))
    assert len(held_out) == HELD_OUT_PHOTOS[source]
    assert training == everything - held_out


def test_only_words_that_fill_a_lying_rectangle_are_level():
    level = [0, 0, 100, 2, 100, 22, 0, 20]
    slanted = [0, 0, 100, 30, 100, 50, 0, 20]
    vertical = [0, 0, 20, 0, 20, 100, 0, 100]
    assert is_level(Boxes.from_polygons([level, slanted, vertical])).tolist() == [True, False, False]
