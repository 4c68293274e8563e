"""Gate results for a terminal, for a CI server's test report, and for its job summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from textwrap import indent
from typing import Any
from xml.etree import ElementTree

from harness.gates.check import GateResult
from harness.reporting.tables import Table, as_markdown, printable


def tally(results: Sequence[GateResult]) -> str:
    counts = Counter(result.status for result in results)
    return ", ".join(
        f"{counts[status]} {status}" for status in ("failed", "passed", "skipped") if counts[status]
    )


def text(result: GateResult) -> str:
    return f"{result.status.upper()}  {printable(result.name)}\n{indent(_details(result), '  ')}"


def markdown(results: Sequence[GateResult]) -> str:
    rows = [[result.status.upper(), result.name, " ".join(result.lines)] for result in results]
    blocks = [
        f"## Accuracy gates: {tally(results)}",
        Table("", ["", "Gate", "Result"], rows, "lll").markdown(),
    ]
    for result in results:
        if result.tables:
            blocks += [f"### {as_markdown(result.name)}", *(table.markdown() for table in result.tables)]
    return "\n\n".join(blocks) + "\n"


def junit(results: Sequence[GateResult]) -> str:
    counts = Counter(result.status for result in results)
    root = ElementTree.Element("testsuites")
    totals = {"tests": len(results), "failures": counts["failed"], "skipped": counts["skipped"], "errors": 0}
    suite = ElementTree.SubElement(
        root, "testsuite", {key: str(n) for key, n in totals.items()}, name="gates"
    )
    for result in results:
        case = ElementTree.SubElement(
            suite, "testcase", classname="gates", name=printable(result.name), time=f"{result.seconds:.3f}"
        )
        if tag := {"failed": "failure", "skipped": "skipped"}.get(result.status):
            details = ElementTree.SubElement(case, tag, message=printable(result.lines[0]))
        else:
            details = ElementTree.SubElement(case, "system-out")
        details.text = _details(result)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"


def as_data(results: Sequence[GateResult]) -> dict[str, Any]:
    gates = [{"status": result.status, **asdict(result)} for result in results]
    return {"passed": not any(result.problems for result in results), "gates": gates}


def _details(result: GateResult) -> str:
    return "\n\n".join(["\n".join(map(printable, result.lines)), *(table.text() for table in result.tables)])
