"""The paper's Table I as a data set: every component of an ICDAR 2013 image, text or not."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detectors.multilevel_cc.detector import MultilevelCc
from detectors.multilevel_cc.labels import is_text
from harness.api import Case, Detector, Task
from harness.data import Sample, load_dataset
from harness.errors import InputError


class ComponentLabels(Task):
    description = "Text against non-text among multilevel_cc's own components, on ICDAR 2013"
    protocol = "component"
    classes = ("non-text", "text")
    splits = ("test", "train")

    @cached_property
    def samples(self) -> dict[str, Sample]:
        return {sample.id: sample for sample in load_dataset("icdar13", self.split).samples}

    def cases(self) -> Sequence[Case]:
        return [Case(sample.id, sample.words.digest()) for sample in self.samples.values()]

    def prepare(self, detector: Detector[Any]) -> MultilevelCc:
        if not isinstance(detector, MultilevelCc):
            raise InputError("the data set `components` scores multilevel_cc and its variants only")
        return detector

    def confusion(self, detector: Detector[Any], case: Case) -> NDArray[np.int64]:
        sample, method = self.samples[case.id], self.prepare(detector)
        view = method.view(sample.load_image())
        scored = method.classify(view, method.candidates(view))
        truth = is_text(scored.boxes, view.from_photo(sample.words.bounds))
        # The likelier class, as in the paper; `text_threshold` is tuned for words instead.
        return np.bincount(2 * truth + (scored.scores > 0.5), minlength=4).reshape(2, 2)
