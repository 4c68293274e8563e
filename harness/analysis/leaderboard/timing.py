"""The time that a board shows for a run, and which other times it can be compared with."""

from typing import NamedTuple

from harness.records import Environment, RunRecord

BUSY_LOAD = 1.5
"""A machine counts as busy when its load average is over this many times its cores or the run's workers."""


class Timing(NamedTuple):
    seconds: float
    """Per image."""
    kind: str
    """Empty for plain wall time."""
    machine: str
    """All that must be equal for two times to be comparable; empty if this one compares with none."""

    def __str__(self) -> str:
        return f"{self.seconds:.3f} {self.kind}".rstrip()


def timing_of(record: RunRecord, reference: bool) -> Timing | None:
    """Wall time, or CPU time where other work may have slowed the run. Reference runs all show CPU time."""
    environment, wall, cpu = record.environment, record.seconds_per_image, record.cpu_seconds_per_image
    if wall is None:
        return None
    if record.time_is_stated:
        return Timing(wall, "stated", "")
    busy = (environment.load or 0) > BUSY_LOAD * max(environment.cores, environment.workers)
    if (busy or reference) and cpu is not None and environment.device in (None, "cpu"):
        return Timing(cpu, "CPU", f"{environment.processor or 'unknown processor'}, CPU time")
    if busy:
        return Timing(wall, "busy", "")
    machine = _machine(environment)
    if record.load_seconds is None:
        machine += ", loading may be included"
    return Timing(wall, "", machine)


def _machine(environment: Environment) -> str:
    parts = [
        environment.processor or "unknown processor",
        f"cores: {environment.cores}",
        f"workers: {environment.workers}",
    ]
    if environment.device not in (None, "cpu"):
        parts.append(f"device: {environment.device}")
    return ", ".join(parts)
