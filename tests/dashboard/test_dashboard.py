import io
import re
import shutil
import zipfile
from html import unescape
from pathlib import Path

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from harness.analysis import uploads
from harness.analysis.leaderboard.runs import library_of
from harness.api import Stage
from harness.boxes import Boxes
from harness.data import load_dataset
from harness.errors import InputError

ROOT = Path(__file__).parents[2]


@pytest.fixture
def visit(shelf, monkeypatch):
    monkeypatch.delenv("HARNESS_DASHBOARD_FOLDERS", raising=False)
    st.cache_resource.clear()
    st.cache_data.clear()
    library_of.cache_clear()

    def visit(page="leaderboard", **query):
        app = AppTest.from_file(str(ROOT / "dashboard/app.py"), default_timeout=60)
        app.query_params.update(query)
        if page != "leaderboard":
            app.run().switch_page(f"views/{page}.py").query_params.update(query)
        return app.run()

    return visit


def shown(app):
    assert not app.exception
    markup = " ".join(each.proto.body for each in app.get("html") if not each.proto.body.startswith("<style"))
    return " ".join(unescape(re.sub("<[^>]+>", " ", markup)).split())


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize("page", ["leaderboard", "compare", "inspect", "ablations"])
def test_without_records_a_page_says_how_to_make_one(visit, page):
    assert "harness run" in shown(visit(page))


def test_the_leaderboard_and_its_filters(shelf, visit):
    shelf.add("shipped:paper", reference=True)
    shelf.add("shipped:grey", detector={"base": "paper"}, reference=True)
    shelf.add("mine", shelf.ids[:16])
    shelf.add("street", dataset={"name": "svt", "partly_labelled": True})
    (shelf.own / "cut.json").write_text("{")
    app = visit()
    assert re.search("Skipped results/cut.json.* 1 shipped:paper .* reference 2 mine .* yours", shown(app))
    assert "1= shipped:grey" in shown(app.multiselect("include").select("ablations").run())
    assert "shipped" not in shown(app.text_input("search").input("mine").run())
    assert len(app.download_button) == 3
    assert re.search(
        r"svt:test under iou.*P \(lower bound\)", shown(visit(dataset="svt:test", protocol="iou"))
    )


def test_a_long_leaderboard_is_cut_until_asked(shelf, visit):
    record = Path(shelf.add("net")).read_text()
    for number in range(59):
        (shelf.own / f"{number}.json").write_text(record.replace('"net"', f'"net{number}"'))
    app = visit()
    assert "The first 50 of 60 runs" in shown(app)
    assert shown(app.toggle("all").set_value(True).run()).count("yours") == 60


def test_compare_shows_the_most_moved_image_twice(shelf, visit):
    shelf.add("net:a", detector={"settings": {"crf": True}})
    shelf.add("net:b", ["img_7"], detector={"settings": {"crf": False}})
    app = visit("compare", a="net:a", b="net:b")
    assert re.search(
        "No measurable difference.*crf true false.*A: net:a img_7.*B: net:b img_7.*missed", shown(app)
    )
    assert len(app.image) == 2


def test_inspect_filters_by_cause_worst_first(shelf, visit):
    blind = sorted(shelf.ids[:3], key=lambda image: -len(shelf.truth[image]))
    shelf.add("net", blind)
    app = visit("inspect")
    assert (len(app.image), len(app.get("vega_lite_chart"))) == (9, 2)
    assert re.findall(r"(img_\d+): R", shown(app.selectbox("cause").select("missed").run())) == blind
    assert "(0)" in shown(app.selectbox("cause").select("split").run())


@pytest.mark.parametrize(("name", "advice"), [("svt", "data download svt"), ("..", "--dataset FOLDER")])
def test_without_the_data_the_pages_say_how_to_get_it(shelf, visit, name, advice):
    shelf.add("a", dataset={"name": name})
    shelf.add("b", shelf.ids[:1], dataset={"name": name})
    assert advice in shown(visit("inspect"))
    assert re.search(f"Images that moved most.*{advice}", shown(visit("compare")))


@pytest.mark.parametrize("known_as", [{"name": "signs"}, {"name": "labels", "split": None}])
def test_inspect_finds_the_users_own_folder(shelf, visit, monkeypatch, tmp_path, known_as):
    shutil.copytree(ROOT / "datasets/demo", tmp_path / "signs")
    monkeypatch.setenv("HARNESS_DASHBOARD_FOLDERS", f"results:{tmp_path / 'signs'}")
    shelf.add("net", dataset=known_as)
    assert len(visit("inspect").image) == 9


def test_ablations_stand_beside_the_paper(shelf, visit):
    shelf.add_classifier("context_crf:paper", 2)
    shelf.add_classifier("context_crf:scheme1", 5, base="paper")
    assert "95.00 98.00 -3.00 (-3.00 to -3.00) -0.60 1 24 worse" in shown(visit("ablations"))
    assert "Scheme 2 98.44" in shown(visit())
    assert "measurably worse" in shown(visit("compare"))


class Staged:
    def stages(self, image):
        word = Boxes.from_rectangles([[5, 5, 60, 30]], [0.8])
        context = Stage("context", "", picture=image // 2, legend={"sky": (0, 0, 255)})
        return [context, Stage("scores", "", word), Stage("words", "", word)]


def test_try_shows_each_stage_of_a_photo_and_refuses_other_files(visit, monkeypatch):
    monkeypatch.setattr("harness.plugins.registry.load_detector", lambda name: Staged())
    app = visit("upload", detector="command:false")
    assert app.selectbox("detector").value == "context_crf"
    app.file_uploader[0].set_value(
        ("a.jpg", load_dataset("demo").samples[1].read_bytes(), "image/jpeg")
    ).run()
    assert re.search(r"Context sky Scores \(1\).*Words \(1\)", shown(app))
    assert len(app.image) == 3
    assert "a.jpg: not an image" in shown(
        app.file_uploader[0].set_value(("a.jpg", b"text", "image/jpeg")).run()
    )


def test_try_scores_a_zip(shelf, visit, monkeypatch):
    monkeypatch.setattr("harness.plugins.registry.load_detector", lambda name: Staged())
    rows = {image: words.bounds.astype(int).astype(str) for image, words in shelf.truth.items()}
    files = {f"res_{image}.txt": "\n".join(map(",".join, each)) for image, each in rows.items()}
    app = visit("upload", upload="Result files", truth="demo:test")
    assert "F 100.00" in shown(
        app.file_uploader[0].set_value(("r.zip", zipped(files), "application/zip")).run()
    )
    broken = zipped(files | {"res_img_1.txt": "1,2,x"})
    text = shown(app.file_uploader[0].set_value(("r.zip", broken, "application/zip")).run())
    assert text.startswith("r.zip/res_img_1.txt, line 1")


def test_an_upload_is_limited_and_its_name_is_no_path(tmp_path, monkeypatch):
    demo, target = load_dataset("demo"), tmp_path / "r.zip"
    assert (
        len(uploads.read_upload(zipped({"res_img_1.txt": "1,1,9,9"}), str(target), demo).found.boxes.boxes)
        == 1
    )
    assert not target.exists()
    monkeypatch.setattr(uploads, "MAX_UPLOAD_MB", 1)
    with pytest.raises(InputError, match="over the limit"):
        uploads.read_upload(bytes(2**20 + 1), "r.zip", demo)
    with pytest.raises(InputError, match="over the limit"):
        uploads.stages_of(Staged(), bytes(2**20 + 1), "a.jpg")
