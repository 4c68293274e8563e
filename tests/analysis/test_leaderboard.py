import csv
import json
from pathlib import Path

import pytest

from harness.analysis.leaderboard import report
from harness.analysis.leaderboard.ablations import ablations
from harness.analysis.leaderboard.ranking import build_board
from harness.analysis.leaderboard.runs import Library, by_name


def board_of(shelf, *include, dataset="demo:test", protocol="icdar13"):
    return build_board(shelf.runs(), dataset, protocol, include)


def labels(entries):
    return [entry.run.label for entry in entries]


def test_runs_that_cannot_be_told_apart_share_a_rank(shelf):
    shelf.add("poor", shelf.ids[:16])
    shelf.add("close", shelf.ids[:1])
    shelf.add("best", reference=True)
    (ranking,) = board_of(shelf).rankings
    assert labels(ranking.entries) == ["best", "close", "poor"]
    assert ranking.ranks() == [(1, True), (1, True), (3, False)]
    assert ranking.ranks(top=1) == [(1, True)]


def test_runs_are_ranked_on_the_images_they_share(shelf):
    shelf.add("whole", shelf.ids[:4])
    shelf.add("partial", shelf.ids[4:5], ids=shelf.ids[4:])
    board = board_of(shelf)
    assert labels(board.entries) == ["whole", "partial"]
    assert board.entries[0].scores["hmean"] == 1
    assert "20 of 24 images" in report.tables(board)[0].title


def test_other_truth_few_images_and_limited_runs_stand_apart(shelf):
    shelf.add("main", shelf.ids[:9], reference=True)
    shelf.add("relabelled", truth=shelf.relabelled(shelf.ids[0]))
    shelf.add("few", ids=shelf.ids[:3])
    shelf.add("quick", ids=shelf.ids[:20], dataset={"limited": True})
    board = board_of(shelf)
    assert [labels(ranking.entries) for ranking in board.rankings] == [["main"], ["relabelled"], ["few"]]
    assert labels(board.limited) == ["quick"]
    titles = [table.title for table in report.tables(board)]
    assert "on 24 images" in titles[0]
    assert "other ground truth" in titles[1]
    assert "other images" in titles[2]


def test_ablations_seeds_and_earlier_runs_are_a_filter_away(shelf):
    shelf.add("net:paper")
    shelf.add("net:paper", shelf.ids[:1])
    shelf.add("net:paper", detector={"overrides": {"seed": 1}})
    shelf.add("net:paper", detector={"overrides": {"fold": 0}})
    shelf.add("net:grey", detector={"base": "paper"})
    shelf.add("lone", shelf.ids[:5], detector={"overrides": {"seed": 7}})
    board = board_of(shelf)
    assert labels(board.entries) == ["net:paper", "lone seed=7"]
    assert board.entries[0].scores["hmean"] < 1
    assert board.hidden == {"earlier": 1, "seeds": 2, "ablations": 1}
    assert "net:grey" in labels(board_of(shelf, "ablations").entries)
    assert len(board_of(shelf, "ablations", "seeds", "earlier").entries) == len(by_name(shelf.runs())) == 6


def test_caveats_reach_every_format(shelf):
    known = {"name": "svt", "partly_labelled": True, "contamination": ["trained on svt:test"]}
    shelf.add("net", dataset=known, failures={shelf.ids[0]: "crashed"})
    for form in "text", "markdown", "html", "latex", "csv":
        output = report.render([board_of(shelf, dataset="svt:test")], form)
        for expected in "contaminated, 1 failed", "lower bound", "published", "SnooperText", "Table 7":
            assert expected in output.replace("Published", "published"), form


def test_published_figures_appear_under_their_own_protocol(shelf):
    def methods(protocol):
        return {
            figure.method for figure in board_of(shelf, dataset="icdar13:test", protocol=protocol).published
        }

    assert {"CRAFT", "Multi-level CC"} <= methods("deteval") - methods("icdar13")
    assert methods("wolf") == {"TextFuseNet (ResNet-101)"}
    assert not methods("iou (iou=0.7)")


def test_an_ablation_is_paired_over_seeds_beside_the_papers_difference(shelf):
    for seed in range(3):
        changes, icdar = {"seed": seed} if seed else {}, {"name": "icdar13"}
        shelf.add(
            "context_crf:paper", dataset=icdar, detector={"overrides": changes, "settings": {"scheme": 2}}
        )
        detector = {"overrides": changes, "base": "paper", "settings": {"scheme": 1}}
        shelf.add("context_crf:scheme1", shelf.ids[seed : seed + 12], dataset=icdar, detector=detector)
    shelf.add("context_crf:paper", dataset=icdar, detector={"overrides": {"crf": False}})
    changed, scheme = ablations(shelf.runs(), "icdar13:test", "icdar13")
    assert (changed.base, changed.verdict, changed.published) == (
        "context_crf:paper",
        "no measurable effect",
        None,
    )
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
    assert Path("out/a.html").read_text().count("<table>") == 3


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
