"""Times the dashboard in headless Chromium, with many copies of the records in a folder."""

import argparse
import shutil
import socket
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from harness import records

DATASET = "icdar13:test"


def fill(folder: Path, source: Path, count: int) -> None:
    """All on one board, which is the slowest case."""
    models = [each for each in records.load_all([source])[0].values() if each.dataset.label == DATASET]
    if not models:
        sys.exit(f"{source} has no record of {DATASET}")
    for number, record in zip(range(count), cycle(models)):
        copy = record.model_copy(update={"detector": records.DetectorInfo(name=f"model-{number}")})
        (folder / f"{number}.json").write_text(copy.model_dump_json(), "utf-8")


def measure(port: int) -> None:
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        page.set_default_timeout(120_000)

        def report(step: str, started: float, protocol: str) -> None:
            # Checked at every frame: a locator's polling would add up to half a second.
            page.wait_for_function("text => document.body.innerText.includes(text)", arg=f"under {protocol},")
            table = time.perf_counter() - started
            page.wait_for_function("document.querySelector('[data-test-script-state=notRunning]')")
            page.wait_for_function("document.querySelector('[data-testid=stVegaLiteChart] .marks')")
            print(
                f"{step:<28}{table:>6.2f} s to the table{time.perf_counter() - started:>7.2f} s to the chart"
            )

        for step in "first page, new server", "first page, reloaded":
            started = time.perf_counter()
            page.goto(f"http://127.0.0.1:{port}/?dataset={DATASET}")
            report(step, started, "icdar13")
        for protocol in "deteval", "iou":
            page.get_by_role("combobox", name="Protocol").click()
            page.get_by_role("option", name=protocol).hover()
            started = time.perf_counter()
            page.mouse.down()
            page.mouse.up()
            report(f"change to {protocol}", started, protocol)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1000)
    parser.add_argument("--source", type=Path, default=records.reference_folder())
    arguments = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as folder:
        fill(Path(folder), arguments.source, arguments.records)
        options = ["--no-browser", "--port", str(port), "--results-dir", folder]
        with subprocess.Popen(
            [sys.executable, "-m", "harness", "dashboard", *options], stdout=subprocess.PIPE
        ) as server:
            try:
                assert server.stdout
                next(line for line in server.stdout if b"URL" in line)
                measure(port)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
