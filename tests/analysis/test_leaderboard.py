import csv
import json
from pathlib import Path

import pytest

from harness.analysis.leaderboard import report
from harness.analysis.leaderboard.ablations import ablations
from harness.analysis.leaderboard.library import Library
from harness.analysis.leaderboard.published import bundled_figures
from harness.analysis.leaderboard.ranking import build_board
from harness.analysis.leaderboard.runs import by_name
from harness.boxes import Boxes
from harness.errors import InputError
from harness.plugins.registry import resolve_detector
from harness.records import Environment


def board_of(shelf, *include, dataset="demo:test", protocol="icdar13", **options):
    return build_board(shelf.runs(), dataset, protocol, include, published=bundled_figures(), **options)


def labels(standings):
    return [each.run.label for each in standings]


def test_runs_that_cannot_be_told_apart_share_a_rank(shelf):
    shelf.add("poor", shelf.ids[:16])
    shelf.add("close", shelf.ids[:1])
    shelf.add("best", reference=True)
    (ranking,) = board_of(shelf).rankings
    assert labels(ranking.standings()) == ["best", "close", "poor"]
    assert [each.place for each in ranking.standings()] == ["1=", "1=", "3"]
    assert [each.place for each in ranking.standings(top=1)] == ["1="]


def rows_of(shelf, *options):
    status, out, err = shelf.cli("leaderboard", "--json", *options)
    assert status == 0, err
    return json.loads(out)["rows"]


@pytest.mark.parametrize("reference", [False, True])
def test_a_run_on_a_partial_copy_changes_no_score(shelf, reference):
    shelf.add("whole", shelf.ids[:4], reference=reference)
    (alone,) = rows_of(shelf)
    shelf.add("mine", ids=shelf.ids[4:])
    whole, partial = rows_of(shelf)
    assert whole == alone
    assert (partial["section"], partial["images"], "rank" in partial) == ("partial", 20, False)

    shelf.add("mine")
    rows = rows_of(shelf)
    assert [(row["detector"], row["section"]) for row in rows] == [("mine", "ranked"), ("whole", "ranked")]
    assert rows[1]["hmean"] == alone["hmean"]

    shelf.add("mine", ids=shelf.ids[:2], dataset={"limited": True})
    assert [row["section"] for row in rows_of(shelf)] == ["ranked", "ranked", "limited"]


def test_a_fuller_run_is_scored_on_the_reference_runs_images(shelf):
    shelf.add("shipped", shelf.ids[4:6], ids=shelf.ids[4:], reference=True)
    shelf.add("mine", shelf.ids[:4])
    mine, shipped = rows_of(shelf)
    assert (mine["hmean"], mine["low"], mine["images"], shipped["images"]) == (1, 1, 20, 20)


def test_the_boards_images_do_not_depend_on_which_runs_are_shown(shelf):
    shelf.add("other", scoring={"protocols": ["wolf"]})
    shelf.add("few", ids=shelf.ids[:20])
    assert [row["section"] for row in rows_of(shelf, "--protocol", "iou")] == ["partial"]


def test_other_truth_and_other_images_are_ranked_apart(shelf):
    shelf.add("main", shelf.ids[:9], ids=shelf.ids[:20], reference=True)
    shelf.add("relabelled", truth=shelf.relabelled(shelf.ids[0]), ids=shelf.ids[:20])
    shelf.add("elsewhere", ids=shelf.ids[20:])
    board = board_of(shelf)
    assert [labels(each.standings()) for each in board.rankings] == [["main"], ["relabelled"], ["elsewhere"]]
    titles = [table.title for table in report.tables(board)]
    assert titles[0].endswith("on 20 of 24 images")
    assert "other ground truth" in titles[1]
    assert "other images" in titles[2]
    assert rows_of(shelf, "--search", "relabelled")[0]["section"] == "ranked apart 1"


def test_the_name_filter_keeps_ranks_and_ties(shelf):
    for label, blind in ("best", 0), ("poor", 16), ("poorer", 17):
        shelf.add(label, shelf.ids[:blind])
    every = {row["detector"]: row for row in rows_of(shelf)}
    assert rows_of(shelf, "--search", "poorer") == [every["poorer"]]
    assert (every["poorer"]["rank"], every["poorer"]["tied"]) == (2, True)


def test_a_pinned_run_is_listed_at_its_true_rank(shelf):
    shelf.add("best")
    shelf.add("net:paper", shelf.ids[:1])
    shelf.add("net:grey", shelf.ids[:20], detector={"base": "paper"})
    runs = shelf.runs()
    board = build_board(runs, "demo:test", "iou", pinned=runs[:1])
    assert [(each.run.label, each.place) for each in board.standings(1)] == [
        ("best", "1="),
        ("net:grey", "3"),
    ]


def test_a_run_on_bare_label_files_joins_their_board(shelf):
    shelf.add("shipped", reference=True)
    shelf.add("same", dataset={"name": "gt.zip", "split": None})
    shelf.add("other", truth=shelf.relabelled(shelf.ids[0]), dataset={"name": "gt.zip", "split": None})
    assert {run.label: run.dataset for run in shelf.runs()} == {
        "shipped": "demo:test",
        "same": "demo:test",
        "other": "gt.zip",
    }


def test_only_comparable_times_are_grouped(shelf):
    def add(label, fields=(), **changes):
        environment = Environment(**{"processor": "A", "cores": 2, "workers": 2} | changes)
        shelf.add(label, environment=environment, **{"load_seconds": 4} | dict(fields))

    add("one")
    add("two")
    add("processor", processor="B")
    add("workers", workers=1)
    add("gpu", device="cuda")
    add("loading included", {"load_seconds": None})
    add("busy", {"cpu_seconds_per_image": 0.1}, load=9)
    add("busy with no CPU time", load=9)
    add("stated", {"time_is_stated": True})
    board = board_of(shelf)
    groups = sorted(map(labels, board.timed().values()))
    assert groups == [["busy"], ["gpu"], ["loading included"], ["one", "two"], ["processor"], ["workers"]]
    text = report.render([board], "text")
    assert "don't compare" in text and "0.100 CPU" in text and "0.500 stated" in text


def test_the_best_f_is_labelled_and_never_ranked(shelf):
    """`noisy` would be perfect at the right threshold."""
    noisy = {
        image: Boxes.from_rectangles([*words.bounds, *[[0, 0, 3, 3]] * 9], [0.9] * len(words) + [0.1] * 9)
        for image, words in shelf.truth.items()
    }
    shelf.add("noisy", found=noisy)
    shelf.add("plain", shelf.ids[:1])
    plain, noisy = rows_of(shelf, "--protocol", "iou")
    assert (noisy["rank"], noisy["best_hmean_chosen_on_scored_images"]) == (2, 1)
    assert (noisy["best_min_confidence"], plain["best_min_confidence"]) == (0.9, None)
    assert "chosen on the scored images, so not ranked" in shelf.cli("leaderboard", "--details")[1]


def test_the_board_says_when_lines_are_scored_against_words(shelf):
    words = {
        image: Boxes.from_rectangles([[0, 0, 90, 20], [100, 0, 190, 20], [200, 0, 290, 20]])
        for image in shelf.ids
    }
    lines = {image: Boxes.from_rectangles([[0, 0, 290, 20]]) for image in shelf.ids}
    shelf.add("by_lines", truth=words, found=lines)
    shelf.add("by_words", shelf.ids[:9], truth=words)
    out = shelf.cli("leaderboard", "--protocol", "iou")[1]
    assert "loss of by_lines, as when" in out and "deteval is fair to both" in out
    assert "fair to both" not in shelf.cli("leaderboard", "--protocol", "deteval")[1]


def test_each_row_says_how_it_was_made(shelf):
    candidates = [{"settings": {"side": side}, "score": 0.5} for side in (480, 640)]
    tuning = {"dataset": "svt:train", "images": 60, "protocol": "iou", "candidates": candidates}
    shelf.add("a", detector={"tuning": tuning | {"chosen": {"side": 640}}}, command=["run", "--set", "a=b c"])
    shelf.add("b", detector={"overrides": {"side": 9}}, author="Lab")
    shelf.add("c", detector={"settings": {"side": 9}})
    tuned, changed, plain = rows_of(shelf)
    assert tuned["command"] == "python -m harness run --set 'a=b c'"
    assert tuned["settings"] == "side=640: the best of 2 under iou on 60 images of svt:train"
    assert (changed["settings"], changed["author"], plain["settings"]) == ("set by hand", "Lab", "defaults")
    out = shelf.cli("leaderboard", "--details")[1]
    assert "chosen on svt:train" in out and tuned["command"] in out


def test_an_ablation_ignores_a_newer_run_on_a_partial_copy(shelf):
    shelf.add("net:paper")
    shelf.add("net:grey", shelf.ids[:12], detector={"base": "paper"})
    shelf.add("net:grey", ids=shelf.ids[12:], detector={"base": "paper"})
    (found,) = ablations(shelf.runs(), "demo:test", "iou")
    assert (found.images, found.verdict) == (24, "worse")


def test_ablations_seeds_and_earlier_runs_are_a_filter_away(shelf):
    shelf.add("net:paper")
    shelf.add("net:paper", shelf.ids[:1])
    shelf.add("net:paper", detector={"overrides": {"seed": 1}})
    shelf.add("net:paper", detector={"overrides": {"fold": 0}})
    shelf.add("net:grey", detector={"base": "paper"})
    shelf.add("lone", shelf.ids[:5], detector={"overrides": {"seed": 7}})
    board = board_of(shelf)
    assert labels(board.standings()) == ["net:paper", "lone seed=7"]
    assert board.standings()[0].scores["hmean"] < 1
    assert board.hidden == {"earlier": 1, "seeds": 2, "ablations": 1}
    assert "net:grey" in labels(board_of(shelf, "ablations").standings())
    assert (
        len(board_of(shelf, "ablations", "seeds", "earlier").standings()) == len(by_name(shelf.runs())) == 6
    )


def test_a_variant_whose_base_has_no_run_is_not_hidden(shelf):
    shelf.add("engine:words", detector={"base": "read"})
    assert labels(board_of(shelf).standings()) == ["engine:words"]


def test_caveats_reach_every_format(shelf):
    known = {"name": "svt", "partly_labelled": True, "contamination": ["trained on svt:test"]}
    shelf.add("net", dataset=known, failures={shelf.ids[0]: "crashed"})
    for form in "text", "markdown", "latex", "csv":
        output = report.render([board_of(shelf, dataset="svt:test")], form)
        for expected in "contaminated, 1 failed", "lower bound", "published", "SnooperText", "Table 7":
            assert expected in output.replace("Published", "published"), form


def test_published_figures_appear_under_their_own_protocol(shelf):
    def methods(protocol):
        return {
            figure.method for figure in board_of(shelf, dataset="icdar13:test", protocol=protocol).published
        }

    assert "Multi-level CC" in methods("deteval") - methods("icdar13")
    assert methods("wolf") == {"CRAFT", "CTPN", "PixelLink", "TextFuseNet (ResNet-101)"}
    assert not methods("iou (iou=0.7)") and not methods("e2e")
    unstated = board_of(shelf, dataset="icdar13:test", protocol="wolf").published
    assert {figure.remarks for figure in unstated} == {"protocol not stated"}


def test_an_ablation_is_paired_over_seeds_beside_the_papers_difference(shelf):
    for seed in range(3):
        changes, icdar = {"seed": seed} if seed else {}, {"name": "icdar13"}
        shelf.add(
            "context_crf:paper", dataset=icdar, detector={"overrides": changes, "settings": {"scheme": 2}}
        )
        detector = {"overrides": changes, "base": "paper", "settings": {"scheme": 1}}
        shelf.add("context_crf:scheme1", shelf.ids[seed : seed + 12], dataset=icdar, detector=detector)
    shelf.add(
        "context_crf:paper", dataset=icdar, detector={"overrides": {"crf": False}, "settings": {"crf": False}}
    )
    changed, scheme = ablations(shelf.runs(), "icdar13:test", "icdar13")
    assert (changed.base, changed.verdict, changed.published) == (
        "context_crf:paper",
        "no measurable effect",
        None,
    )
    assert changed.description == "context_crf:paper with crf=false"
    assert scheme.description == resolve_detector("context_crf").kind.variants["scheme1"].description
    assert len(ablations(shelf.runs(), "icdar13:test", "icdar13", scheme.description.upper())) == 1
    assert (scheme.change, len(scheme.variants), scheme.verdict) == ("scheme=1", 3, "worse")
    assert scheme.difference.value == pytest.approx(scheme.scores[1] - 1)
    assert scheme.published == pytest.approx(0.7772 - 0.7966)


def test_classifiers_are_ranked_by_accuracy(shelf):
    shelf.add_classifier("context_crf:scheme1", 5, base="paper")
    shelf.add_classifier("context_crf:paper", 2)
    rows = json.loads(shelf.cli("leaderboard", "--dataset", "patches", "--json")[1])["rows"]
    assert [(row.get("rank"), row["accuracy"]) for row in rows[:3]] == [(1, 0.98), (2, 0.95), (None, 0.9844)]


def test_the_command_writes_files_and_names_damaged_records(shelf):
    shelf.add("net", shelf.ids[:2])
    strange = json.loads(Path(shelf.add("gone")).read_text())
    strange["scores"]["future"] = strange["scores"]["iou"]
    (shelf.own / "strange.json").write_text(json.dumps(strange))
    (shelf.own / "cut.json").write_text('{"version": 1, "det')
    status, out, err = shelf.cli(
        "leaderboard", "--search", "NET", "--csv", "out/a.csv", "--html", "out/a.html"
    )
    assert status == 0
    assert "cut.json" in err and "strange.json" in err
    (row,) = csv.DictReader(Path("out/a.csv").read_text().splitlines())
    assert float(row["low"]) < float(row["hmean"]) < float(row["high"])
    assert f"{100 * float(row['hmean']):.2f}" in out
    assert f"{100 * float(row['hmean']):.2f}" in Path("out/a.html").read_text()


@pytest.mark.parametrize(
    ("option", "typed", "hint"),
    [("--dataset", "dmeo:test", "demo:test"), ("--protocol", "ious", "iou"), ("--include", "seed", "seeds")],
)
def test_a_mistyped_name_gets_the_nearest(shelf, option, typed, hint):
    shelf.add("net")
    status, _, err = shelf.cli("leaderboard", option, typed)
    assert (status, f"did you mean {hint}" in err) == (2, True)


def test_a_library_reads_only_what_has_changed(shelf):
    path, library = Path(shelf.add("old")), Library([shelf.own])
    (old,), _ = library.load()
    shelf.add("new")
    assert library.load()[0][1] is old
    path.write_text("{}")
    runs, damaged = library.load()
    assert ([run.label for run in runs], len(damaged)) == (["new"], 1)


def test_a_library_run_reads_its_detections_when_asked(shelf):
    path = Path(shelf.add("net"))
    (run,) = shelf.runs()
    assert run.record.detections().boxes.bounds.tolist() == shelf.truth.boxes.bounds.tolist()
    Path(shelf.add("other", shelf.ids[:1])).replace(path)
    with pytest.raises(InputError, match="has changed"):
        run.record.detections()
