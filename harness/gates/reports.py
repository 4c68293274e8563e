"""Verdicts for a terminal, for a CI server's test report, and for its job summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from textwrap import indent
from typing import Any
from xml.etree import ElementTree

from harness.gates.check import Verdict
from harness.reporting.tables import Table, as_markdown, printable


def tally(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    return ", ".join(
        f"{counts[status]} {status}" for status in ("failed", "passed", "skipped") if counts[status]
    )


def text(verdict: Verdict) -> str:
    return f"{verdict.status.upper()}  {printable(verdict.name)}\n{indent(_details(verdict), '  ')}"


def markdown(verdicts: Sequence[Verdict]) -> str:
    rows = [[verdict.status.upper(), verdict.name, " ".join(verdict.lines)] for verdict in verdicts]
    blocks = [
        f"## Accuracy gates: {tally(verdicts)}",
        Table("", ["", "Gate", "Result"], rows, "lll").markdown(),
    ]
    for verdict in verdicts:
        if verdict.tables:
            blocks += [f"### {as_markdown(verdict.name)}", *(table.markdown() for table in verdict.tables)]
    return "\n\n".join(blocks) + "\n"


def junit(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    root = ElementTree.Element("testsuites")
    totals = {"tests": len(verdicts), "failures": counts["failed"], "skipped": counts["skipped"], "errors": 0}
    suite = ElementTree.SubElement(
        root, "testsuite", {key: str(n) for key, n in totals.items()}, name="gates"
    )
    for verdict in verdicts:
        case = ElementTree.SubElement(
            suite, "testcase", classname="gates", name=printable(verdict.name), time=f"{verdict.seconds:.3f}"
        )
        if tag := {"failed": "failure", "skipped": "skipped"}.get(verdict.status):
            details = ElementTree.SubElement(case, tag, message=printable(verdict.lines[0]))
        else:
            details = ElementTree.SubElement(case, "system-out")
        details.text = _details(verdict)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"


def as_data(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    gates = [{"status": verdict.status, **asdict(verdict)} for verdict in verdicts]
    return {"passed": not any(verdict.problems for verdict in verdicts), "gates": gates}


def _details(verdict: Verdict) -> str:
    return "\n\n".join(
        ["\n".join(map(printable, verdict.lines)), *(table.text() for table in verdict.tables)]
    )
