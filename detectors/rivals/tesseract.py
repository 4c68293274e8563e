"""The words that the `tesseract` program finds."""

from __future__ import annotations

import io
import os
import re
import shutil
from pathlib import Path

import PIL.Image
from pydantic import Field

from harness.api import Detector, Image, Settings
from harness.boxes import Boxes, Detections
from harness.errors import InputError, unknown_name
from harness.plugins.adapters import output_of


class TesseractSettings(Settings):
    language: str = "eng"
    page_segmentation: int = Field(11, ge=1, le=13, description="Tesseract's --psm; 11 is sparse text.")
    least_confidence: float = Field(0.7, ge=0, le=1, description="Drop words that it is less sure of.")


class Tesseract(Detector[TesseractSettings]):
    """The words that Tesseract reads; it was made for documents."""

    settings_type = TesseractSettings

    def __init__(self, settings: TesseractSettings) -> None:
        super().__init__(settings)
        if not (program := shutil.which("tesseract")):
            raise InputError("tesseract is not installed: on Debian, run `sudo apt install tesseract-ocr`")
        self._program = program

    def weight_files(self) -> list[Path]:
        heading, *installed = output_of([self._program, "--list-langs"]).decode().splitlines()
        languages = self.settings.language.split("+")
        if missing := [language for language in languages if language not in installed]:
            raise unknown_name("tesseract language", missing[0], installed)
        folders = re.findall(r'"(.*)"', heading)  # Tesseract 4 doesn't say.
        models = [Path(folder, f"{language}.traineddata") for folder in folders for language in languages]
        return [Path(self._program), *models]

    def detect(self, image: Image) -> Detections:
        # Tesseract asks OpenMP for four threads, whatever OMP_NUM_THREADS says, and is slower for it.
        os.environ.setdefault("OMP_THREAD_LIMIT", "1")
        content = io.BytesIO()
        PIL.Image.fromarray(image).save(content, "BMP")
        options = ["-l", self.settings.language, "--psm", str(self.settings.page_segmentation)]
        table = output_of([self._program, "stdin", "stdout", *options, "tsv"], content.getvalue())
        rectangles, confidences = [], []
        for row in table.decode().split("\n")[1:-1]:
            *_, left, top, width, height, percent, text = row.split("\t")
            if any(map(str.isalnum, text)) and float(percent) >= 100 * self.settings.least_confidence:
                rectangles.append(
                    [int(left), int(top), int(left) + int(width) - 1, int(top) + int(height) - 1]
                )
                confidences.append(round(float(percent) / 100, 6))
        return Boxes.from_rectangles(rectangles, confidences)
