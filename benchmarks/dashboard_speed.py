"""Times the dashboard in headless Chromium, with many copies of the reference records on one board.

Beside each wall time stands the CPU time that the server and the browser took together, which other work on
the machine does not inflate.
"""

import argparse
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote_plus

import psutil
from playwright.sync_api import Page, sync_playwright
from playwright.sync_api import TimeoutError as WaitError

from harness import records
from harness.analysis.leaderboard.library import Library

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
STEPS = 12
PAUSE = 1.0
"""Seconds between two actions, as a person takes them."""


def fill(folder: Path, source: Path, dataset: str, count: int) -> None:
    runs, _ = Library([source], reference=False).load()
    models = [records.load(run.path) for run in runs if run.path and run.dataset == dataset]
    if not models:
        sys.exit(f"{source} has no record of {dataset}")
    for number, record in zip(range(count), cycle(models)):
        records.save(
            record.model_copy(update={"detector": records.DetectorInfo(name=f"model-{number}")}), folder
        )


def cpu_seconds() -> float:
    """Of the server and the browser, and of the small driver between them and this script."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def timed(page: Page, action: Callable[[], object], condition: str) -> tuple[float, float]:
    """Wall and CPU seconds from the action until the condition, in JavaScript, holds."""
    used, started = cpu_seconds(), time.perf_counter()
    action()
    try:
        page.wait_for_function(condition, polling=20)
    except WaitError:
        sys.exit(f"gave up waiting at {page.url}, which shows:\n{page.inner_text('body')[:1000]}")
    page.evaluate("new Promise(painted => requestAnimationFrame(() => requestAnimationFrame(painted)))")
    result = time.perf_counter() - started, cpu_seconds() - used
    page.wait_for_selector("[data-test-script-state=notRunning]")
    time.sleep(PAUSE)
    return result


def report(step: str, *times: tuple[float, float]) -> None:
    wall, cpu = (statistics.median(column) for column in zip(*times, strict=True))
    slowest = f"  (median of {len(times)}; the slowest took {max(times)[0]:.2f} s)" if len(times) > 1 else ""
    print(f"{step:<26}{wall:>6.2f} s{cpu:>7.2f} CPU s{slowest}", flush=True)


def measure(page: Page, address: str, dataset: str) -> None:
    def click(selector: str) -> Callable[[], object]:
        return lambda: page.evaluate("selector => document.querySelector(selector).click()", selector)

    def shows(selector: str) -> str:
        return f'document.querySelector("{selector}")'

    report("first page, new server", timed(page, lambda: page.goto(address), shows(".sheet")))
    report("first page, reloaded", timed(page, page.reload, shows(".sheet")))
    report("leaderboard", timed(page, click(f"th a[href*='{quote_plus(dataset)}']"), shows("a[download]")))
    report("gallery", timed(page, click("td a[href^='/inspect']"), shows(".card img")))
    drawn = ".viewer[data-drawn=yes]"
    report("first image", timed(page, click("a.card"), shows(drawn)))
    steps = []
    for _ in range(STEPS):
        page.evaluate(f"{shows(drawn)}.classList.add('old')")
        steps.append(timed(page, click("a[rel=next]"), shows(f"{drawn}:not(.old) img") + "?.complete"))
    report("next image", *steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1000)
    parser.add_argument("--dataset", default="icdar13:test", help="its images must be installed")
    parser.add_argument("--source", type=Path, default=records.reference_folder(), help="the records to copy")
    arguments = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        fill(Path(folder), arguments.source, arguments.dataset, arguments.records)
        command = [sys.executable, "-m", "harness", "dashboard", "--no-browser", "--port", str(port)]
        with subprocess.Popen([*command, "--results-dir", folder], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                next(line for line in server.stdout if b"URL" in line)
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
                page = browser.new_page(viewport={"width": 1400, "height": 900})
                page.set_default_timeout(60_000)
                measure(page, f"http://127.0.0.1:{port}", arguments.dataset)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
