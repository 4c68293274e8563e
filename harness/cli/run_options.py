"""The options of the commands that run detectors."""

from typing import Annotated

from typer import Option

Device = Annotated[
    str | None,
    Option(metavar="NAME", help="cpu, cuda or cuda:N; the same as --set device=NAME. [default: cpu]"),
]
BatchSize = Annotated[int, Option(metavar="N", help="Images per call, for a detector that takes batches.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Worker processes. [default: one per core, or one on a GPU]")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Timeout = Annotated[float, Option(metavar="SECONDS", help="An image that takes longer counts as failed.")]
Fresh = Annotated[
    bool, Option("--fresh", help="Reuse no earlier work, except that of an interrupted --fresh run.")
]
