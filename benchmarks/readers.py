"""Times `evaluate`, as a whole process, on inputs that are hard to read.

    python benchmarks/readers.py [--only masks|coco]

It exits with status 1 if traced outlines take over twice as long as smooth ones, or the COCO file over 2 GB.
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from processes import Measurement, measure

IMAGES, WORDS = 500, 8
COCO_BYTES = 245 * 2**20


def traced_outline(rng: np.random.Generator) -> NDArray[np.int_]:
    """Round a ragged mask, as OpenCV traces it: it runs back along itself wherever the mask is thin."""
    mask = np.zeros((40, 130), np.uint8)
    cv2.ellipse(mask, (65, 20), (55, 12), 0, 0, 360, 1, cv2.FILLED)
    fringe = (cv2.dilate(mask, np.ones((5, 5), np.uint8)) > 0) & (rng.random(mask.shape) < 0.4)
    contours, _ = cv2.findContours(mask | fringe, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.array(max(contours, key=len), dtype=np.int_).reshape(-1, 2)


def smooth_outline(points: int) -> NDArray[np.float64]:
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    return np.column_stack([65 + 56 * np.cos(angles), 20 + 13 * np.sin(angles)]).round(2)


def write_outlines(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for image in range(IMAGES):
        corners = [np.array([150 * (word % 3), 60 * (word // 3)]) for word in range(WORDS)]
        traced = [traced_outline(rng) for _ in corners]
        sides: dict[str, Sequence[NDArray[np.number]]] = {
            "gt": [smooth_outline(14)] * WORDS,
            "traced": traced,
            "smooth": [smooth_outline(len(outline)) for outline in traced],
        }
        for side, outlines in sides.items():
            placed = [outline + corner for outline, corner in zip(outlines, corners, strict=True)]
            lines = [",".join(f"{value:g}" for value in outline.ravel()) for outline in placed]
            (folder / side).mkdir(exist_ok=True)
            (folder / side / f"img_{image}.txt").write_text("\n".join(lines))


def write_coco(folder: Path, points: int) -> None:
    """Labels at the size limit, with ten words per image; and a result for every hundredth word."""
    rng = random.Random(0)
    results = []
    with (folder / "gt.json").open("w") as file:
        size = file.write('{"categories": [{"id": 1, "name": "text"}], "annotations": [')
        count = 0
        while size + 7 * count < COCO_BYTES:  # The list of images is still to come.
            x, y = rng.randrange(900), 60 * (count % 10)
            word = {"image_id": count // 10, "category_id": 1, "bbox": [x, y, 130, 40]}
            if count % 100 == 0:
                results.append(word | {"score": rng.random()})
            word |= {"id": count, "iscrowd": 0, "area": 5200, "text": f"word{count % 9973}"}
            if points:
                word["segmentation"] = [np.add(smooth_outline(points), (x, y)).round(1).ravel().tolist()]
            size += file.write(("," if count else "") + json.dumps(word))
            count += 1
        images = [
            {"id": image, "file_name": f"{image}.jpg", "width": 1100, "height": 700}
            for image in range(count // 10 + 1)
        ]
        file.write(f'], "images": {json.dumps(images)}}}')
    (folder / "det.json").write_text(json.dumps(results))


def evaluate(folder: Path, truth: str, detections: str, title: str) -> Measurement:
    sides = ["--gt", truth, "--detections", detections, "--protocol", "iou", "--json"]
    measured = measure([sys.executable, "-m", "harness", "evaluate", *sides], folder)
    print(f"| {title} | {measured.cpu:.2f} | {measured.megabytes:.0f} |", flush=True)
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=["masks", "coco"])
    only = parser.parse_args().only
    print("| Input | CPU s | MB |\n|---|--:|--:|")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if only != "coco":
            write_outlines(folder)
            smooth = evaluate(folder, "gt", "smooth", f"{IMAGES * WORDS:,} smooth outlines")
            traced = evaluate(folder, "gt", "traced", "The same, traced from masks, with as many points")
            missed |= traced.cpu > 2 * smooth.cpu
        if only != "masks":
            for points, shape in (0, "rectangles"), (14, "polygons"):
                write_coco(folder, points)
                size = (folder / "gt.json").stat().st_size / 2**20
                measured = evaluate(folder, "gt.json", "det.json", f"A COCO file of {size:.0f} MiB, {shape}")
                missed |= measured.megabytes * 2**20 > 2e9
    sys.exit(missed)


if __name__ == "__main__":
    main()
