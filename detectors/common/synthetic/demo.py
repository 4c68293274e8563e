"""Rebuilds the `demo` set: `python -m detectors.common.synthetic.demo FOLDER`."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from detectors.common.synthetic.scenes import demo_scene

SCENES = 24


def write_demo(folder: Path) -> None:
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number in range(1, SCENES + 1):
        photo, texts = demo_scene(number)
        boxes = np.hstack([np.floor(photo.words[:, :2]), np.ceil(photo.words[:, 2:])]).astype(int)
        lines = [f'{",".join(map(str, box))},"{text}"\n' for box, text in zip(boxes, texts, strict=True)]
        Image.fromarray(photo.image).save(folder / "images" / f"img_{number}.jpg", quality=88)
        (folder / "labels" / f"gt_img_{number}.txt").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    write_demo(Path(sys.argv[1]))
