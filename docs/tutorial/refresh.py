"""Runs the commands of docs/tutorial.md, and rewrites its outputs and pictures."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

PICTURES = Path(__file__).resolve().parent
PAGE = PICTURES.with_suffix(".md")
ROOT = PICTURES.parents[1]
PHOTO = "img_1"
STEP = re.compile(r"(```sh\n(.*?)```\n\n```text\n).*?(?=```)", re.S)
"""Commands, and then their output."""


def run_page(folder: Path) -> list[str]:
    """What each step prints. Raises if a command fails."""
    page = PAGE.read_text("utf-8")
    shutil.copytree(ROOT / "datasets/demo", folder / "datasets/demo")
    for source, name in re.findall(r"```python\n(# (\S+)\n.*?)```", page, re.S):
        (folder / name).write_text(source, "utf-8")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return [
        subprocess.check_output(["bash", "-ec", commands], cwd=folder, env=environment, text=True)
        for _, commands in STEP.findall(page)
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        outputs = iter(run_page(Path(folder)))
        for overlay in Path(folder).glob(f"overlays/*/{PHOTO}.*"):
            Image.open(overlay).save(PICTURES / f"{overlay.parent.name}.jpg", quality=70, optimize=True)
    PAGE.write_text(STEP.sub(lambda step: step[1] + next(outputs), PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
