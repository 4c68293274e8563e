"""What each page says, without a browser."""

import json
import re
import shutil
from html import unescape
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from harness.analysis.leaderboard.library import library_of
from harness.api import Stage
from harness.boxes import Boxes
from harness.data import load_dataset
from harness.records import Environment

ROOT = Path(__file__).parents[2]


def script(path):
    from dashboard.pages import draw

    draw(path)


@pytest.fixture
def visit(shelf, monkeypatch):
    monkeypatch.setenv("HARNESS_DASHBOARD_FOLDERS", str(shelf.own))
    library_of.cache_clear()

    def visit(path="", **query):
        app = AppTest.from_function(script, args=(path,), default_timeout=120)
        app.query_params.update(query)
        return app.run()

    return visit


def markup_of(app):
    assert not app.exception
    return " ".join(each.proto.body for each in app.get("html") if not each.proto.body.startswith("<style"))


def shown(app):
    return " ".join(unescape(re.sub("<[^>]+>", " ", markup_of(app))).split())


def figures(app):
    found = re.findall(r'data-figure="([^"]*)"[^>]*aria-label="([^"]*)"', markup_of(app))
    return [(unescape(title), json.loads(unescape(figure))) for figure, title in found]


def pictures(app):
    return markup_of(app).count("<img ")


@pytest.mark.parametrize("page", ["", "leaderboard", "compare", "inspect", "ablations"])
def test_without_records_a_page_says_how_to_make_one(visit, page):
    assert "harness run" in shown(visit(page))


def test_the_overview_has_ties_and_the_newest_run_even_an_untimed_ablation(shelf, visit):
    shelf.add("shipped:paper", reference=True)
    shelf.add("shipped:grey", detector={"base": "paper"}, reference=True)
    shelf.add("mine:grey", detector={"base": "paper"}, seconds_per_image=None)
    text = shown(visit())
    assert "Your newest run: mine:grey has F 100.00 and rank 1= on demo:test" in text
    assert "mine:grey (yours) 100.00 (1=)" in text and "shipped:paper 100.00 (1=)" in text
    assert "shipped:grey" not in text
    (_, intervals), _ = figures(visit("leaderboard"))
    assert "1= mine:grey" in [label["text"] for label in intervals["layout"]["annotations"]]


def test_the_leaderboard_and_its_filters(shelf, visit):
    shelf.add("shipped:paper", reference=True)
    shelf.add("shipped:grey", detector={"base": "paper"}, reference=True)
    shelf.add("mine", shelf.ids[:16])
    (shelf.own / "cut.json").write_text("{")
    app = visit("leaderboard")
    assert re.search("Skipped .*cut.json.* 1 shipped:paper .* reference 2 mine .* yours", shown(app))
    assert "1= shipped:grey" in shown(app.multiselect("include").select("ablations").run())
    filtered = shown(app.text_input("search").input("mine").run())
    assert "shipped" not in filtered and "3 mine" in filtered
    assert "No run's name contains “nothing”" in shown(app.text_input("search").input("nothing").run())


def test_a_long_leaderboard_is_cut_but_keeps_the_highlighted_run(shelf, visit):
    record = Path(shelf.add("net")).read_text()
    for number in range(59):
        (shelf.own / f"{number}.json").write_text(record.replace('"net"', f'"net{number}"'))
    last = Path(shelf.add("worst", shelf.ids)).stem
    shelf.add("newest")
    text = shown(visit("leaderboard", highlight=last))
    assert "62 worst 0.00" in text and "net9 " not in text
    assert "net9 " in shown(visit("leaderboard", all="true"))


def test_times_from_different_machines_are_in_different_charts(shelf, visit):
    for name, processor in ("a", "laptop"), ("b", "server"), ("c", "server"):
        shelf.add(name, environment=Environment(processor=processor, cores=2))
    timed = [figure for title, figure in figures(visit("leaderboard")) if title == "F against time"]
    assert [[trace["text"] for trace in figure["data"]] for figure in timed] == [[["a"]], [["b"], ["c"]]]


def test_curves_and_slices_on_a_board_and_in_inspect(shelf, visit):
    found = {
        image: Boxes.from_rectangles([*words.bounds, [0, 0, 3, 3]], [0.9] * len(words) + [0.1])
        for image, words in shelf.truth.items()
    }
    shelf.add("net", found=found)
    for page in "leaderboard", "inspect":
        text = shown(visit(page, tab="curves", protocol="iou"))
        assert "best F 100.00 at confidence 0.9" in text and "never ranked" in text
        assert re.search("(?i)by height.* px ", text)
        assert "bounding rectangles" not in text


def test_wolfs_curves_say_that_they_score_tilted_boxes_by_their_bounds(shelf, visit):
    found = {image: Boxes.from_polygons(words.outlines()) for image, words in shelf.truth.items()}
    shelf.add("net", found=found)
    assert "curves score the bounding rectangles" in shown(visit("inspect", tab="curves", protocol="iou"))


@pytest.mark.parametrize(
    ("page", "query", "advice"),
    [
        ("leaderboard", {"dataset": "demo"}, "did you mean demo:test"),
        ("leaderboard", {"protocol": "wolf"}, "unknown protocol 'wolf'"),
        ("leaderboard", {"include": "all"}, "'all'"),
        ("inspect", {"run": "gone"}, "unknown run 'gone'"),
        ("inspect", {"image": "img_99"}, "unknown image 'img_99'"),
        ("inspect", {"page": "9"}, "unknown page '9'"),
        ("compare", {"a": "gone"}, "'gone'"),
        ("try", {"detector": "command:false"}, "unknown detector 'command:false'"),
    ],
)
def test_a_link_that_cannot_be_honoured_says_so_and_shows_nothing_else(shelf, visit, page, query, advice):
    shelf.add("a"), shelf.add("b")
    text = shown(visit(page, **query))
    assert "This link cannot be shown" in text and advice in text
    assert "100.00" not in text


def test_inspect_filters_by_cause_and_by_score(shelf, visit):
    blind = sorted(shelf.ids[:3], key=lambda image: -len(shelf.truth[image]))
    shelf.add("net", blind)
    app = visit("inspect")
    assert pictures(app) == 12 and "missed : No detection lies on the word" in shown(app)
    assert re.findall(r"(img_\d+): R", shown(app.selectbox("cause").select("missed").run())) == blind
    assert "(0)" in shown(app.selectbox("loss").select("precision").run())
    lost = [text for image in blind for text in shelf.truth[image].texts if text != "###"]
    sheet = visit("inspect", tab="words", cause="missed")
    assert re.findall("“(.*?)” img_", shown(sheet)) == lost and pictures(sheet) == len(lost)


@pytest.mark.parametrize(("name", "advice"), [("svt", "svt.zip"), ("..", "--dataset FOLDER")])
def test_without_the_data_the_pages_say_how_to_get_it(shelf, visit, name, advice):
    truth = shelf.relabelled(*shelf.ids)
    shelf.add("a", truth=truth, dataset={"name": name})
    shelf.add("b", shelf.ids[:1], truth=truth, dataset={"name": name})
    assert advice in shown(visit("inspect"))
    assert "Images that moved most" in shown(visit("compare"))
    assert advice in shown(visit("compare", image="img_1"))


@pytest.mark.parametrize("known_as", [{"name": "signs"}, {"name": "labels", "split": None}])
def test_inspect_finds_the_users_own_folder_also_after_an_edit(shelf, visit, monkeypatch, known_as):
    shutil.copytree(ROOT / "datasets/demo", "signs")
    monkeypatch.setenv("HARNESS_DASHBOARD_FOLDERS", f"{shelf.own}:{Path('signs').resolve()}")
    Path("signs/labels/gt_img_1.txt").write_text("1, 1, 50, 20, mine\n")
    shelf.add("net", truth=load_dataset("signs").truth, dataset=known_as)
    assert pictures(visit("inspect")) == 12
    Path("signs/labels/gt_img_2.txt").unlink()
    app = visit("inspect")
    assert pictures(app) == 12 and "labels of img_2 have changed or gone" in shown(app)


def test_a_run_on_bare_label_files_is_inspected_on_the_data_set_that_has_them(shelf, visit):
    shelf.add("net", dataset={"name": "gt.zip", "split": None})
    assert pictures(visit("inspect")) == 12


def test_ablations_stand_beside_the_paper(shelf, visit):
    shelf.add_classifier("context_crf:paper", 2)
    shelf.add_classifier("context_crf:scheme1", 5, base="paper")
    assert "95.00 98.00 -3.00 (-3.00 to -3.00) -0.60 1 24 worse" in shown(visit("ablations"))
    assert "measurably worse" in shown(visit("compare"))


class Staged:
    def stages(self, image):
        word = Boxes.from_rectangles([[5, 5, 60, 30]], [0.8], ["EXIT"])
        context = Stage("context", "", picture=image // 2, legend={"sky": (0, 0, 255)})
        return [context, Stage("scores", "", word), Stage("words", "", word)]


def test_a_photo_shows_its_words_first_and_then_the_stages(visit, monkeypatch):
    monkeypatch.setattr("dashboard.views.photo._detector", lambda name: Staged())
    app = visit("try")
    app.file_uploader[0].set_value(("a.jpg", load_dataset("demo").samples[1].read_bytes(), "image/jpeg"))
    assert re.search(r"1 word found in a.jpg EXIT.*5, 5, 60, 30.*Context sky Scores \(1\)", shown(app.run()))
    assert "a.jpg: not an image" in shown(app.file_uploader[0].set_value(("a.jpg", b"x", "image/jpeg")).run())


def test_an_upload_is_scored_with_the_options_of_evaluate(shelf, visit):
    rows = [
        f"{left},{top},{right - left},{bottom - top},0.4"
        for left, top, right, bottom in shelf.truth["img_1"].bounds
    ]
    labels = ROOT / "datasets/demo/labels/gt_img_1.txt"
    app = visit("upload", truth="my own label files", protocols="iou", det_columns="x,y,w,h,confidence")
    app.file_uploader[0].set_value(("res_img_1.txt", "\n".join(rows).encode(), "text/plain")).run()
    app.file_uploader[1].set_value((labels.name, labels.read_bytes(), "text/plain")).run()
    assert "iou 100.00" in shown(app) and pictures(app) == 1
    assert "iou (iou=0.7) 100.00" in shown(app.text_input("thresholds").input("iou=0.7").run())
    assert "iou (iou=0.7) 0.00" in shown(app.text_input("min_confidence").input("0.5").run())
    assert "must be a number" in shown(app.text_input("min_confidence").input("high").run())
