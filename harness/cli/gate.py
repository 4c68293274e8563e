import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from harness.analysis.leaderboard.runs import Run
from harness.cli import options
from harness.errors import InputError
from harness.gates import reports
from harness.gates.check import Limits, Verdict, check
from harness.records import RESULTS


def command(
    record: Annotated[
        str | None,
        Argument(
            metavar="[RECORD]", help="A path, or DETECTOR[@DATASET]. Without it, the gates file is run."
        ),
    ] = None,
    baseline: Annotated[str | None, Option(metavar="RECORD", help="The run to keep up with.")] = None,
    max_drop: Annotated[
        float | None, Option(metavar="POINTS", help="How far F may fall below the baseline's. [default: 0]")
    ] = None,
    min_hmean: Annotated[float | None, Option(metavar="PERCENT", help="The lowest F that passes.")] = None,
    protocol: Annotated[
        list[str] | None, Option(metavar="NAME", help="May be repeated. [default: the record's first]")
    ] = None,
    gates: Annotated[
        Path | None, Option(metavar="FILE", help="[default: gates.toml in --results-dir]")
    ] = None,
    update_baselines: Annotated[
        bool, Option("--update-baselines", help="Make these runs the gates' new baselines.")
    ] = False,
    junit: Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Write JUnit XML.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Write a summary.")] = None,
    workers: options.Workers = None,
    results_dir: options.ResultsDir = RESULTS,
    as_json: options.AsJson = False,
) -> None:
    """Check a record against a floor or a baseline, or detect afresh for every gate in the gates file."""
    pending: Iterable[Verdict]
    if record is None:
        if baseline or protocol or max_drop is not None or min_hmean is not None:
            raise InputError("name the RECORD to check; the gates file has its own limits and protocols")
        from harness.gates.suite import read_gates  # Brings in the runner.

        suite = read_gates(gates or results_dir / "gates.toml")
        pending = (gate.check(workers, update_baselines) for gate in suite)
    else:
        if gates or update_baselines:
            raise InputError("--gates and --update-baselines go without a RECORD")
        if not baseline and (min_hmean is None or max_drop is not None):
            raise InputError("give --min-hmean PERCENT, or --baseline RECORD with any --max-drop")
        before = Run.named(baseline, results_dir) if baseline else None
        run = _own_run(record, results_dir)
        if baseline and before and before.path == run.path and not Path(baseline).is_file():
            raise InputError(f"the baseline {baseline} is the record being checked: give the baseline's path")
        pending = [check(run, Limits(min_hmean, max_drop), before, protocol or ())]

    verdicts = []
    for verdict in pending:
        verdicts.append(verdict)
        if not as_json:
            print(reports.text(verdict), end="\n\n", flush=True)
    print(json.dumps(reports.as_data(verdicts)) if as_json else f"Gates: {reports.tally(verdicts)}")
    for path, write in (junit, reports.junit), (markdown, reports.markdown):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(write(verdicts), "utf-8")
    raise Exit(1 if any(verdict.problems for verdict in verdicts) else 0)


def _own_run(name: str, results: Path) -> Run:
    """If the run to be checked never took place, a reference record must not pass in its stead."""
    run = Run.named(name, results)
    if run.path and run.path != Path(name) and run.path.parent != results:
        raise InputError(f"{results} has no record of {name}; to check the reference record, give its path")
    return run
