"""The dashboard as users start it, in headless Chromium."""

import csv
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture
def signs(shelf, markup):
    """A user's data set with markup for a word, and a module of theirs that is also called `dashboard`."""
    shutil.copytree(ROOT / "datasets/demo", "signs")
    Path("signs/labels/gt_img_7.txt").write_text('5, 5, 90, 40, "<b id=x>*word*</b>"\n')
    Path("dashboard.py").write_text("raise SystemExit")
    shelf.add(markup, ["img_7"], dataset={"name": "signs"})
    shelf.add("mine", dataset={"name": "signs"})


@pytest.fixture
def address(signs):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "harness", "dashboard", "--no-browser", "--dataset", "signs"]
    server = subprocess.Popen([*command, "--port", str(port)], stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 60
        while not (sockets := psutil.Process(server.pid).net_connections()):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        assert {tuple(each.laddr) for each in sockets} == {("127.0.0.1", port)}
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).first.click()


def test_the_main_path(address, markup):
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_page()
        page.set_default_timeout(60_000)
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{address}/?dataset=signs:test")
        expect(page.get_by_role("cell", name=markup[:40])).to_be_visible()
        choose(page, "Protocol", "iou")
        expect(page.get_by_text("signs:test under iou")).to_be_visible()
        page.reload()
        expect(page.get_by_text("signs:test under iou")).to_be_visible()
        expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
        assert [row["detector"][:5] for row in rows] == ["mine", "'=1+1"]

        page.get_by_role("link", name="Compare").click()
        expect(page.get_by_text("signs:test under iou, on 24 shared images")).to_be_visible()
        expect(page.locator("[data-testid=stImage] img")).to_have_count(2)
        expect(page.get_by_text("<b id=x>*word*</b>").first).to_be_visible()
        assert page.locator("#x").count() == 0

        page.get_by_role("link", name="Inspect").click()
        choose(page, "Cause of loss", "missed")
        expect(page.locator("[data-testid=stImage] img")).to_have_count(1)
        assert "cause=missed" in page.url and "protocol=iou" in page.url
        assert page.get_by_test_id("stException").count() == 0
        assert [url for url in requested if url.startswith("http") and not url.startswith(address)] == []
