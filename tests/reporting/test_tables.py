import csv
import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness.analysis.leaderboard.report import WRITERS
from harness.reporting.html import markup as html
from harness.reporting.latex import as_latex
from harness.reporting.tables import Bold, Italic, Table, as_csv, printable

NAMES = st.text(st.sampled_from("ab_*`[]()<>|\\&;#!~$:/=+-@\"'{}%^,\n\t\x1b\x00é"), min_size=1, max_size=12)
quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts += [data] * bool(data.strip())


@quick
@given(NAMES)
@example("<script>x</script>")
@example("a\\|b")
def test_html_and_markdown_show_exactly_the_text(name):
    table = Table("", ["h"], [[name]], "l")
    for page in html.table(table), MarkdownIt("js-default", {"html": True}).render(table.markdown()):
        parsed = Parsed(page)
        assert parsed.tags <= {"div", "table", "thead", "tbody", "tr", "th", "td"}
        assert parsed.texts == ["h", printable(name)]


@quick
@given(NAMES)
def test_latex_gets_no_command_or_special_character(name):
    inert = r"\\text(backslash|asciitilde|asciicircum|less|greater|bar)\{\}|\\[&%$#_{}]|\{[][*]?\}"
    assert not re.search(r"[][\\&%$#_{}~^<>|\n]", re.sub(inert, "", as_latex(name)))
    assert not re.search("--|''|[`!]`", as_latex(name))


@quick
@given(NAMES)
def test_no_csv_cell_starts_a_formula(name):
    lines = as_csv([{"name": name, "change": -0.5}]).splitlines()
    assert len(lines) == 2
    cell, number = next(csv.reader(lines[1:]))
    assert number == "-0.5"
    assert not any(part.startswith(tuple("=+-@")) for part in cell.split(";"))
    assert cell.replace("'", "") == printable(name).replace("'", "")


@pytest.mark.parametrize("form", WRITERS)
def test_control_characters_are_spelled_out(form, markup):
    assert "\x1b" not in WRITERS[form](Table(markup, [markup], [[markup]], "l", [markup]))


def test_groups_sections_and_emphasis_in_markdown():
    rows = [["a", Bold("2"), "1"], ["b", Italic("1"), "1"]]
    table = Table("", ["", "P", "R"], rows, "lrr", groups=[("", 1), ("set", 2)], sections={1: "Others"})
    assert table.markdown().splitlines() == [
        "|  | set: P | R |",
        "| :-- | --: | --: |",
        "| a | **2** | 1 |",
        "| Others: |  |  |",
        "| b | *1* | 1 |",
    ]
