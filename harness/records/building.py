"""The one place where records are built."""

from collections.abc import Mapping, Sequence
from typing import TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from harness.boxes import BoxesByImage, Floats
from harness.records.boxes import StoredBoxes
from harness.records.model import DatasetInfo, DetectorInfo, Environment, RunRecord
from harness.records.scores import Classification, Scores
from harness.scoring import Scoring


class RunFacts(TypedDict, total=False):
    """The fields of `RunRecord` that say how a run went."""

    key: str | None
    author: str | None
    command: list[str] | None
    environment: Environment
    seconds_per_image: float | None
    time_is_stated: bool
    cpu_seconds_per_image: float | None
    load_seconds: float | None
    seconds: Floats | None
    failures: dict[str, str]


def facts_of(record: RunRecord) -> RunFacts:
    return {name: getattr(record, name) for name in RunFacts.__optional_keys__}  # type: ignore[return-value]


def detection_record(
    detector: DetectorInfo,
    dataset: DatasetInfo,
    found: BoxesByImage,
    scorings: Mapping[str, Scoring],
    **facts: Unpack[RunFacts],
) -> RunRecord:
    """`found` includes the detections under the detector's minimum confidence."""
    truth = next(iter(scorings.values())).words.boxes
    return RunRecord(
        detector=detector,
        dataset=dataset,
        scores={name: Scores.of(scoring) for name, scoring in scorings.items()},
        ids=list(truth),
        truth_digests=[words.digest() for words in truth.values()],
        found=StoredBoxes.of(found.select(truth.ids)),
        **facts,
    )


def classification_record(
    detector: DetectorInfo,
    dataset: DatasetInfo,
    digests: Mapping[str, str],
    protocol: str,
    classes: Sequence[str],
    confusions: ArrayLike,
    **facts: Unpack[RunFacts],
) -> RunRecord:
    """`digests` are those of the true labels, by image; `confusions` has a matrix for each."""
    result = Classification(protocol=protocol, classes=list(classes), flat_confusions=np.ravel(confusions))
    return RunRecord(
        detector=detector,
        dataset=dataset,
        classification=result,
        ids=list(digests),
        truth_digests=list(digests.values()),
        **facts,
    )
