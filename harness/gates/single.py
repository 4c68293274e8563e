"""One gate from the command line: on a record, or on result files."""

from collections.abc import Mapping
from pathlib import Path

from harness import records
from harness.analysis.leaderboard.runs import Run
from harness.errors import InputError
from harness.gates.check import GateResult, check
from harness.gates.limits import Limits, from_options
from harness.gates.result_files import ReadingOptions, score_files


def check_record(name: str, limits: Limits, baseline: str | None, results: Path) -> GateResult:
    """If the run that is meant never took place, no other record may pass in its stead."""
    _must_be_able_to_fail(limits, baseline)
    run, by_path = Run.named(name, results, prefer_whole=False), Path(name).is_file()
    if run.reference and not by_path and results.resolve() != records.reference_folder().resolve():
        raise InputError(f"{results} has no record of {name}; to check the reference record, give its path")
    if baseline is None:
        return check(run, limits)
    before = Run.named(baseline, results)
    if before.record.created == run.record.created and not (by_path and Path(baseline).is_file()):
        raise InputError(
            f"the baseline {baseline} is the record being checked: run again, or give both paths"
        )
    is_stale = before.label == run.label and before.record.created > run.record.created
    if is_stale and not by_path and not before.reference:
        raise InputError(
            f"the newest record of {name} is older than its baseline: run again, or give its path"
        )
    return check(run, limits, before)


def check_files(
    detections: Path, reading: Mapping[str, object], limits: Limits, baseline: str | None, results: Path
) -> GateResult:
    """The baseline is a record, or other result files that are read in the same way."""
    _must_be_able_to_fail(limits, baseline)
    options = from_options(reading, ReadingOptions)
    before: Run | None = None
    baseline_warnings: list[str] = []
    if baseline and Path(baseline).exists() and not records.is_record(Path(baseline)):
        record, baseline_warnings = score_files(Path(baseline), options, limits.protocols)
        before = Run.of(record)
    elif baseline:
        before = Run.named(baseline, results)
    protocols = limits.protocols
    if before and not protocols:
        protocols = [before.protocol_name(before.protocol())]
    record, warnings = score_files(detections, options, protocols)
    result = check(Run.of(record), limits, before)
    result.facts += warnings + baseline_warnings
    return result


def _must_be_able_to_fail(limits: Limits, baseline: str | None) -> None:
    if baseline is None and (not limits.floors or limits.max_drop is not None):
        raise InputError(
            "give a floor, such as --min-hmean PERCENT, or --baseline RECORD with any --max-drop"
        )
