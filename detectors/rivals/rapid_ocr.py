"""RapidOCR's PP-OCRv6 small detector, which finds lines."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import rapidocr
from pydantic import Field

from harness.api import Detector, Image, Settings, Variant
from harness.boxes import Boxes, Detections
from harness.errors import InputError

# RapidOCR downloads any model that it isn't given a path to, so we name those in its wheel.
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}


class RapidOcrSettings(Settings):
    recognise: bool = Field(False, description="Also run its recogniser, and drop what that can't read.")
    quadrilaterals: bool = Field(False, description="Keep the tilt of its outlines.")
    box_threshold: float = Field(0.5, ge=0, le=1, description="The least mean score inside a box.")
    unclip_ratio: float = Field(1.6, gt=0, description="How far each region is grown.")


class RapidOcr(Detector[RapidOcrSettings]):
    """RapidOCR's PP-OCRv6 small detector; it finds lines, not words."""

    settings_type = RapidOcrSettings
    variants: ClassVar = {
        "quadrilaterals": Variant(
            "Its tilted outlines, not their bounding rectangles", {"quadrilaterals": True}
        ),
        "read": Variant("Only the lines that its recogniser can read", {"recognise": True}),
    }

    def weight_files(self) -> list[Path]:
        return list(self._models().values())

    def _models(self) -> dict[str, Path]:
        stages = _MODELS if self.settings.recognise else ["Det"]
        paths = {stage: Path(rapidocr.__file__).parent / "models" / _MODELS[stage] for stage in stages}
        if missing := [path.name for path in paths.values() if not path.is_file()]:
            raise InputError(f"this rapidocr does not ship {missing[0]}: run `pip install rapidocr==3.10.0`")
        return paths

    @cached_property
    def _engine(self) -> Any:
        return rapidocr.RapidOCR(
            params={
                "Global.log_level": "error",
                "Global.use_cls": self.settings.recognise,
                "Global.use_rec": self.settings.recognise,
                "Det.box_thresh": self.settings.box_threshold,
                "Det.unclip_ratio": self.settings.unclip_ratio,
                "EngineConfig.onnxruntime.intra_op_num_threads": int(os.environ.get("OMP_NUM_THREADS", -1)),
                **{f"{stage}.model_path": str(path) for stage, path in self._models().items()},
            }
        )

    def detect(self, image: Image) -> Detections:
        found = self._engine(np.ascontiguousarray(image[..., ::-1]))
        if found.boxes is None:
            return Boxes.from_rectangles([])
        lines = Boxes.from_polygons(np.floor(found.boxes), np.round(found.scores, 6))
        return (
            lines if self.settings.quadrilaterals else Boxes.from_rectangles(lines.bounds, lines.confidences)
        )
