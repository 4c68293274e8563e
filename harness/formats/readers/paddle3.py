"""PaddleOCR 3's `save_to_json`, from the OCR pipeline or from its text detection alone."""

from collections.abc import Sequence
from typing import Any

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request


def recognises(file: LabelFile) -> bool:
    return file.has_keys("dt_polys") or file.has_keys("rec_polys")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    for document in file.json_values():
        for wrapped in document if isinstance(document, list) else [document]:
            result = wrapped.get("res", wrapped)
            _refuse_preprocessing(result.get("doc_preprocessor_res") or {})
            found.image(result.get("input_path") or file)
            if "rec_polys" in result:
                outlines, texts, scores = result["rec_polys"], result["rec_texts"], result["rec_scores"]
            else:
                outlines = result["dt_polys"]
                texts = result.get("rec_texts", [""] * len(outlines))
                scores = result.get("dt_scores", result.get("rec_scores", [None] * len(outlines)))
            if not len(outlines) == len(texts) == len(scores):
                raise ValueError(f"has {len(outlines)} outlines, {len(texts)} texts and {len(scores)} scores")
            for outline, text, score in zip(outlines, texts, scores, strict=True):
                found.add(values.polygon(outline), **values.word({"text": text, "score": score}))


def _refuse_preprocessing(preprocessing: dict[str, Any]) -> None:
    unwarped = preprocessing.get("model_settings", {}).get("use_doc_unwarping")
    if unwarped or preprocessing.get("angle") not in (None, -1, 0):
        raise ValueError(
            "PaddleOCR turned or unwarped the image, so these are not the photo's coordinates; run it with "
            "use_doc_orientation_classify=False and use_doc_unwarping=False"
        )
