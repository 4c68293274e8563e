"""The dashboard and the reports in headless Chromium. The tests share one server and one tab."""

import csv
import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from harness.boxes import Boxes
from harness.data import load_dataset
from tests.fixtures.browser import CHROMIUM, FLAGS, Server
from tests.fixtures.shelf import Shelf

ROOT = Path(__file__).parents[2]
MARKUP = "<b id=x>*word*</b>"
SIGNS = "dataset=signs:test&protocol=iou"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

DETECTORS = """
from harness.api import Detector
from harness.boxes import Boxes

class Reader(Detector):
    def detect(self, image):
        return Boxes.from_rectangles([[5, 6, 70, 30]], [0.75], ["EXIT"])

class Broken(Detector):
    def detect(self, image):
        raise RuntimeError("out of memory")
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's data set, runs and detectors, and a module of theirs that is also called `dashboard`."""
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "datasets/demo", folder / "signs")
    (folder / "signs/labels/gt_img_7.txt").write_text(
        f'20, 20, 220, 80, "{MARKUP}"\n20, 200, 220, 260, "lost"\n'
    )
    (folder / "dashboard.py").write_text("raise SystemExit")
    (folder / "plugins/toys-1.dist-info").mkdir(parents=True)
    (folder / "plugins/toys.py").write_text(DETECTORS)
    (folder / "plugins/toys-1.dist-info/METADATA").write_text("Name: toys\nVersion: 1\n")
    points = "[harness.detectors]\na_reader = toys:Reader\nbroken = toys:Broken\n"
    (folder / "plugins/toys-1.dist-info/entry_points.txt").write_text(points)

    shelf, truth = Shelf(folder), load_dataset(folder / "signs").truth
    perfect = {
        image: Boxes.from_rectangles(words.bounds, [0.9] * len(words)) for image, words in truth.items()
    }
    short = Boxes.from_rectangles([[20, 20, 80, 80]], [0.625])
    shelf.add("good", truth=truth, found=perfect, dataset={"name": "signs"})
    shelf.add("weak", truth=truth, found=perfect | {"img_7": short}, dataset={"name": "signs"})
    shelf.add(f"={MARKUP}", shelf.ids[:12], truth=truth, dataset={"name": "signs"})
    return shelf


@pytest.fixture(scope="module")
def server(project):
    folder = project.own.parent
    paths = os.pathsep.join([str(folder / "plugins"), str(ROOT)])
    private = {"HARNESS_DATA": str(folder / "data"), "HARNESS_CACHE": str(folder / "cache")}
    server = Server(folder, "--dataset", "signs", PYTHONPATH=paths, HARNESS_OFFLINE="1", **private)
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def tab(server):
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        tab = browser.new_context(
            base_url=server.address, viewport={"width": 1280, "height": 1000}
        ).new_page()
        tab.set_default_timeout(60_000)
        yield tab


@pytest.fixture
def page(tab, server):
    """No test may meet an error, a request to another host, or users' text taken for markup."""
    errors, requested = [], []
    listeners = {
        "pageerror": lambda error: errors.append(error),
        "request": lambda each: requested.append(each.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert errors == []
    assert [url for url in requested if url.startswith("http") and not url.startswith(server.address)] == []
    assert tab.get_by_test_id("stException").count() == tab.locator("#x").count() == 0


def visit(page, address):
    """As a link in a page does, which is much quicker than loading Streamlit anew."""
    if page.url.startswith("http"):
        page.evaluate(
            "url => { history.pushState({}, '', url); dispatchEvent(new Event('popstate')) }", address
        )
    else:
        page.goto(address)


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    page.wait_for_selector("[data-test-script-state=notRunning]")


def follow(page, name):
    page.get_by_role("link", name=name, exact=isinstance(name, str)).first.click()


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label)
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def plots(page):
    page.wait_for_selector(".viewer[data-drawn=yes]")
    return page.locator(".plot")


def x_ranges(page):
    return plots(page).evaluate_all("plots => plots.map(plot => plot.layout.xaxis.range.map(Math.round))")


def point_at(page, x, y):
    """In the image's own pixels."""
    plot = plots(page).first
    plot.scroll_into_view_if_needed()
    (left, right), (bottom, top) = plot.evaluate("plot => [plot.layout.xaxis.range, plot.layout.yaxis.range]")
    frame = plot.bounding_box()
    across, down = (x - left) / (right - left), (y - top) / (bottom - top)
    page.mouse.move(frame["x"] + across * frame["width"], frame["y"] + down * frame["height"], steps=2)


def upload(page, name, content):
    page.locator("input[type=file]").first.set_input_files({"name": name, "mimeType": "", "buffer": content})


def download(page, name, role="link"):
    with page.expect_download() as started:
        page.get_by_role(role, name=name).click()
    return started.value.path().read_text()


def test_the_overview_leads_to_each_board(page, server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    visit(page, "/")
    sees(page, f"Your newest run: ={MARKUP}")
    expect(page.get_by_role("row", name="weak (yours)")).to_contain_text("(1=)")
    follow(page, "signs:test")
    sees(page, "signs:test under icdar13, on 24 images")
    follow(page, "Curves and slices")
    sees(page, "good: best F 100.00 at confidence 0.9")
    sees(page, "F by height")


def test_a_lost_word_is_reached_from_the_gallery_and_explained(page):
    visit(page, f"/inspect?{SIGNS}&run=weak")
    follow(page, re.compile("img_7: R 0"))
    page.wait_for_function("document.querySelector('.viewer img')?.naturalWidth == 640")
    point_at(page, 150, 50)
    expect(page.locator(".tip")).to_contain_text(f"“{MARKUP}”: cut short")
    expect(page.locator(".tip")).to_contain_text(re.compile(r"Match: none.*IoU\): 0.30.*Confidence: 0.625"))
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("tr.marked")).to_contain_text(MARKUP)

    ((left, right),) = x_ranges(page)
    page.get_by_role("row", name="lost").click()
    expect(page.locator(".chosen")).to_contain_text("“lost”: missed")
    expect(page).to_have_url(re.compile("box=w2&zoom="))
    zoomed = x_ranges(page)
    assert zoomed[0][1] - zoomed[0][0] < right - left
    short = page.locator(".plot path[style*='rgb(230, 159, 0)']")
    assert short.count() == 2
    page.get_by_role("checkbox", name="cut short").uncheck()
    expect(short).to_have_count(0)

    page.reload()
    expect(page.locator(".chosen")).to_contain_text("“lost”: missed")
    assert x_ranges(page) == zoomed and short.count() == 0
    follow(page, "One image")
    expect(page.locator(".chosen")).to_be_empty()
    assert x_ranges(page) == [[left, right]]
    page.keyboard.press("ArrowRight")
    sees(page, "2 of 24")
    assert "box" not in query(page)
    choose(page, "Image", "img_20")
    sees(page, "img_20: R")


def test_a_crop_leads_to_its_word(page):
    visit(page, f"/inspect?{SIGNS}&run=weak&tab=words&loss=recall")
    expect(page.locator(".crops img")).to_have_count(2)
    follow(page, re.compile("“lost”"))
    expect(page.locator(".chosen")).to_contain_text("No detection lies on the word")


def test_compare_shows_two_runs_at_one_zoom(page):
    visit(page, f"/compare?{SIGNS}&a=good&b=weak")
    follow(page, "img_7")
    sees(page, "B: weak, img_7: R 0/2")
    before = x_ranges(page)
    point_at(page, 150, 50)
    page.mouse.wheel(0, -300)
    expect(page).to_have_url(re.compile("zoom="))
    first, second = x_ranges(page)
    assert first == second != before[0]
    zoomed = page.url
    page.mouse.down()
    point_at(page, 180, 50)
    page.mouse.up()
    expect(page).not_to_have_url(zoomed)
    panned, other = x_ranges(page)
    assert panned == other == pytest.approx([first[0] - 30, first[1] - 30], abs=2)


def test_the_url_names_what_is_on_screen(page, project):
    visit(page, "/leaderboard?dataset=icdar13:test")
    sees(page, "icdar13:test under icdar13")
    choose(page, "Protocol", "iou")
    sees(page, "icdar13:test under iou")
    choose(page, "Data set", "scenes:test")
    sees(page, "scenes:test under")
    assert query(page)["protocol"] != "iou"
    choose(page, "Data set", "signs:test")
    sees(page, "signs:test under iou")
    board = page.url
    assert query(page) == {"dataset": "signs:test", "protocol": "iou"}

    page.locator("nav.pages").get_by_role("link", name="Inspect").click()
    sees(page, "under iou, on 24")
    default_run = query(page)["run"]
    newer = Path(
        project.add(
            "newer", truth=load_dataset(project.own.parent / "signs").truth, dataset={"name": "signs"}
        )
    )
    page.reload()
    sees(page, "under iou, on 24")
    newer.unlink()
    assert query(page)["run"] == default_run != newer.stem
    page.go_back()
    sees(page, "signs:test under iou")
    assert page.url == board
    page.go_back()
    sees(page, "scenes:test under")
    expect(page.get_by_role("combobox", name="Data set")).to_have_value("scenes:test")

    visit(page, "/?dataset=svt")
    sees(page, "unknown data set 'svt'; did you mean svt:test")
    expect(page.get_by_role("table")).to_have_count(0)
    choose(page, "Data set", "svt:test")
    sees(page, "svt:test under")


def test_an_upload_outlasts_a_change_of_page_and_lands_on_its_rank(page, project):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for image, words in load_dataset(project.own.parent / "signs").truth.items():
            rows = (",".join(map(str, row)) for row in words.bounds.astype(int))
            archive.writestr(f"res_{image}.txt", "\n".join(rows))
    visit(page, "/upload?truth=signs:test")
    sees(page, "Formats and options")
    upload(page, "res_img_1.txt", b"")
    sees(page, "res_img_1.txt: the file is empty")
    upload(page, "perfect.zip", content.getvalue())
    sees(page, "perfect.zip on signs:test")

    follow(page, "Overview")
    sees(page, "Detectors by data sets")
    follow(page, "Upload results")
    sees(page, "perfect.zip on signs:test")
    page.get_by_label("Name on the leaderboard").fill("uploaded")
    page.get_by_role("button", name="Save and see its rank").click()
    sees(page, "This run: uploaded has F 100.00 and rank 1=")
    expect(page.locator("tr.marked")).to_contain_text("uploaded")
    (saved,) = project.own.glob("uploaded*")
    assert query(page)["highlight"] == saved.stem
    saved.unlink()


def test_a_photos_words_and_each_refusal(page, project, tmp_path):
    visit(page, "/try?detector=a_reader")
    sees(page, "1 word found in the demo")
    upload(page, "sign.jpg", (project.own.parent / "signs/images/img_2.jpg").read_bytes())
    sees(page, "1 word found in sign.jpg")
    assert plots(page).bounding_box()["width"] > 800
    assert "5.0,6.0,70.0,30.0" in download(page, "Download the coordinates", "button")
    choose(page, "Detector", "broken")
    sees(page, "broken failed on sign.jpg: RuntimeError: out of memory")
    choose(page, "Detector", "a_reader")
    sees(page, "1 word found in sign.jpg")

    with (tmp_path / "large.jpg").open("wb") as large:
        large.truncate(51 * 2**20)
    page.locator("input[type=file]").set_input_files(tmp_path / "large.jpg")
    sees(page, "over the limit of 50 MB")
    expect(page.get_by_text("1 word found in")).to_be_hidden()
    upload(page, "notes.pdf", b"%PDF")
    sees(page, "notes.pdf: not an image")
    expect(page.get_by_text("over the limit of 50 MB")).to_be_hidden()


def test_ablations_lead_with_the_papers_claims(page):
    visit(page, "/ablations?dataset=icdar13:test")
    expect(page.locator(".claim").first).to_contain_text(
        re.compile("scene context.*The paper:.*Measured here:")
    )
    expect(page.get_by_role("cell", name=re.compile("^context_crf:scheme1 .*context")).last).to_be_visible()
    page.get_by_label("Name or description contains").fill("nothing like it")
    sees(page, "No variant on icdar13:test matches “nothing like it”")


def test_an_edited_label_and_a_deleted_image_show_at_once(page, project):
    signs = project.own.parent / "signs"
    labels, image = signs / "labels/gt_img_7.txt", signs / "images/img_1.jpg"
    before = {path: path.read_bytes() for path in (labels, image)}
    visit(page, f"/inspect?{SIGNS}&run=weak&image=img_7")
    sees(page, "img_7: R 0/2")
    try:
        labels.write_text("20, 20, 80, 80, mended\n")
        image.unlink()
        follow(page, "Losses and gallery")
        sees(page, "The labels of img_7 have changed")
        sees(page, "F 100.00")
        sees(page, "the image img_1 is not in this copy")
        expect(page.locator(".card img")).to_have_count(11)
        visit(page, f"/compare?{SIGNS}&a=good&b=weak&image=img_7")
        sees(page, "so its matches are not drawn")
    finally:
        for path, content in before.items():
            path.write_bytes(content)


CUT_OFF = """() => [...document.querySelectorAll("td, th, .js-plotly-plot, .card, .notice")]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth).length"""
OVERPRINTED = """() => [...document.querySelectorAll(".js-plotly-plot")].some(plot => {
    const boxes = [...plot.querySelectorAll(".xtick text")].map(tick => tick.getBoundingClientRect());
    return boxes.some((box, place) => place && box.left < boxes[place - 1].right);
})"""


@pytest.mark.parametrize(
    ("address", "text"),
    [
        ("/leaderboard?dataset=icdar13:test", "F against time"),
        ("/ablations?dataset=icdar13:test", "Variant minus base"),
        ("/", "Other boards"),
    ],
)
def test_nothing_is_cut_off_or_overprinted_at_any_width(page, address, text):
    visit(page, address)
    sees(page, text)
    for width in 400, 1024, 1920:
        page.set_viewport_size({"width": width, "height": 1000})
        for chart in page.locator("[data-figure]").all():
            chart.scroll_into_view_if_needed()
            expect(chart).to_have_attribute("data-drawn", "yes")
        page.wait_for_function(f"!({CUT_OFF})() && !({OVERPRINTED})()")
    page.set_viewport_size({"width": 1280, "height": 1000})


def test_downloads_match_the_filter_and_outlast_a_restart(page, server):
    visit(page, f"/leaderboard?{SIGNS}")
    sees(page, "signs:test under iou")
    page.get_by_label("Name contains").fill("word")
    expect(page.get_by_role("link", name="CSV")).to_have_attribute("href", re.compile("search=word"))
    server.stop()
    server.start()
    rows = list(csv.DictReader(download(page, "CSV").splitlines()))
    assert [(row["detector"], row["protocol"], row["rank"]) for row in rows] == [(f"'={MARKUP}", "iou", "3")]


@pytest.mark.parametrize("command", [["leaderboard", "--dataset", "signs"], ["compare", "good", "weak"]])
def test_a_report_draws_its_charts_and_pictures_from_one_file(page, project, command):
    folder = project.own.parent
    options = "--protocol", "iou", "--html", "report.html", "--pictures", "1", "--data", "signs"
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run(
        [sys.executable, "-m", "harness", *command, *options], cwd=folder, env=environment, check=True
    )
    address = (folder / "report.html").as_uri()
    requested = []
    page.once("request", lambda _: page.on("request", lambda request: requested.append(request.url)))
    page.goto(address)
    page.locator("[data-figure] .point").first.wait_for()
    for folded in page.get_by_text("The worst images of weak").all():
        folded.click()
    page.get_by_role("row", name="“lost” missed").scroll_into_view_if_needed()
    page.wait_for_selector(".viewer[data-drawn=yes]:has-text('lost')")
    page.get_by_role("row", name="“lost” missed").click()
    expect(page.get_by_text("“lost”: missed")).to_be_visible()
    assert [url for url in requested if not url.startswith(("data:", address))] == []
