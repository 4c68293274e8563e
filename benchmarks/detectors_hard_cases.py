"""Scores and times detectors on drawn images of extreme size, density or angle, and on patterns without text.

python benchmarks/detectors_hard_cases.py [DETECTOR...] [--case NAME]... [--set KEY=VALUE]...

The font is Pillow's own, which none of our weights has seen.
"""

from __future__ import annotations

import argparse
import resource
from collections.abc import Callable, Iterable, Iterator
from time import process_time

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from harness.boxes import Boxes
from harness.cli.assignments import overrides
from harness.plugins.registry import load_detector
from harness.reporting.tables import aligned
from harness.scoring import score

Drawn = tuple[Image.Image, Boxes]
Placed = tuple[int, int, str]
"""The left, the top and the words of a line."""

WORDS = [
    "The",
    "ferry",
    "leaves",
    "Harbour",
    "Street",
    "at",
    "10",
    "and",
    "returns",
    "by",
    "way",
    "of",
    "Castle",
    "Point",
    "with",
    "mail",
    "for",
    "every",
    "island",
    "Total",
    "4.75",
    "Please",
    "keep",
    "your",
    "receipt",
    "Opening",
    "hours",
    "Monday",
    "to",
    "Friday",
    "EXIT",
    "Platform",
    "12",
    "Tickets",
    "are",
    "sold",
    "here",
]


def printed(size: tuple[int, int], font_size: int, lines: Iterable[Placed]) -> Drawn:
    image, font = Image.new("RGB", size, (240, 238, 230)), ImageFont.load_default(font_size)
    draw, boxes = ImageDraw.Draw(image), []
    for left, top, line in lines:
        pen = float(left)
        for word in line.split():
            ink_left, ink_top, ink_right, ink_bottom = draw.textbbox((pen, top), word, font)
            if ink_right >= size[0] - font_size / 2:
                break
            draw.text((pen, top), word, (25, 25, 35), font)
            boxes.append([ink_left, ink_top, ink_right - 1, ink_bottom - 1])
            pen += draw.textlength(word, font) + font_size / 3
    return image, Boxes.from_rectangles(np.round(boxes))


def prose(seed: int, count: int) -> str:
    return " ".join(np.random.default_rng(seed).choice(WORDS, count))


def page(size: tuple[int, int], font_size: int, pitch: int, words_per_line: int) -> Iterator[Drawn]:
    tops = range(pitch, size[1] - 2 * pitch, pitch)
    yield printed(size, font_size, [(2 * font_size, top, prose(top, words_per_line)) for top in tops])


def scattered(size: tuple[int, int], font_size: int, count: int) -> Iterator[Drawn]:
    spots = np.random.default_rng(0).uniform(0.05, 0.9, (count, 2)) * size
    yield printed(size, font_size, [(int(x), int(y), prose(int(x), 1)) for x, y in spots])


def turned(drawn: Drawn, degrees: float) -> Drawn:
    image, words = drawn
    result = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=(110, 120, 110))
    points = (words.vertices - np.array(image.size) / 2) @ (1, 1j) * np.exp(-1j * np.radians(degrees))
    vertices = np.column_stack([points.real, points.imag]) + np.array(result.size) / 2
    return result, Boxes.from_polygons(vertices.round().reshape(-1, 4, 2))


def signs(angles: Iterable[int]) -> Iterator[Drawn]:
    for seed, degrees in enumerate(angles):
        size = 28 + 12 * (seed % 4)
        lines = [(size, size + row * 3 * size // 2, prose(10 * seed + row, 3)) for row in range(3)]
        yield turned(printed((14 * size, 7 * size), size, lines), degrees)


def large_text() -> Iterator[Drawn]:
    for size in (200, 300, 450, 700):
        yield printed((5 * size, 2 * size), size, [(size // 4, size // 3, prose(size, 2))])


def single_characters() -> Iterator[Drawn]:
    for number, character in enumerate("ABCDEFGHJKLMNPQRSTUVWXYZ123456789"):
        size = 24 + 37 * number % 230
        yield printed((640, 480), size, [(200, 100, character)])


def grids() -> Iterator[Drawn]:
    """Squares, frames, discs and bars, under one word."""
    for number in range(8):
        image, word = printed((800, 600), 40, [(40, 20, "Schedule")])
        draw, side = ImageDraw.Draw(image), 12 + 3 * number
        width = side // 4 if number % 4 == 3 else side
        for top in range(110, 560, side * 3 // 2):
            for left in range(40, 750, width + side // 4):
                shape = draw.ellipse if number % 4 == 2 else draw.rectangle
                shape([left, top, left + width, top + side], None if number % 4 == 1 else "black", "black", 2)
        yield image.filter(ImageFilter.GaussianBlur(0.8)), word


def noise() -> Iterator[Drawn]:
    pixels = np.random.default_rng(0).integers(256, size=(960, 1280, 3), dtype=np.uint8)
    yield Image.fromarray(pixels), Boxes.from_rectangles([])


CASES: dict[str, Callable[[], Iterator[Drawn]]] = {
    "12 megapixels": lambda: scattered((4000, 3000), 24, 8),
    "receipt": lambda: page((576, 4000), 24, 36, 4),
    "4K screenshot": lambda: page((3840, 2160), 16, 58, 20),
    "A4 page": lambda: page((1654, 2339), 26, 40, 19),
    "skewed page": lambda: (turned(drawn, 3) for drawn in page((1200, 800), 26, 40, 14)),
    "turned signs": lambda: signs([20, -20, 30, -30, 45, -45, 60, -60, 75, -75, 90, -90]),
    "upside down": lambda: signs([135, -135, 180]),
    "large text": large_text,
    "single characters": single_characters,
    "grids": grids,
    "noise": noise,
    "panorama": lambda: scattered((24_000, 3000), 60, 6),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detectors", nargs="*", default=["context_crf", "multilevel_cc"])
    parser.add_argument("--case", action="append", choices=list(CASES))
    parser.add_argument("--set", action="append", metavar="KEY=VALUE")
    options = parser.parse_args()
    settings = overrides(options.set)
    detectors = {name: load_detector(name, settings) for name in options.detectors}
    for detector in detectors.values():  # Loads the models.
        detector.detect(np.asarray(next(signs([0]))[0]))

    rows = [["case", "detector", "words", "boxes", "iou F", "CPU s per image", "peak MB so far"]]
    for case in options.case or CASES:
        drawn = {str(number): each for number, each in enumerate(CASES[case]())}
        truth = {key: words for key, (_, words) in drawn.items()}
        for name, detector in detectors.items():
            started = process_time()
            found = {key: detector.detect(np.asarray(image)) for key, (image, _) in drawn.items()}
            seconds = (process_time() - started) / len(drawn)
            words, boxes = (sum(map(len, side.values())) for side in (truth, found))
            hmean = f"{100 * score(truth, found, ['iou'])['iou'].hmean:.1f}" if words else "-"
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            rows.append([case, name, str(words), str(boxes), hmean, f"{seconds:.2f}", f"{peak:.0f}"])
    print(aligned(rows))


if __name__ == "__main__":
    main()
