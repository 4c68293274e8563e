"""`e2e` and `word_spotting`: the matches of `iou`, which earn their credit only if the text is right."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.boxes import Boxes, Floats, Indices
from harness.geometry.overlaps import Batch
from harness.protocols.iou import AVERAGE_PRECISION, IOU, match_boxes
from harness.protocols.matches import Match, MatchedBoxes, Matches, Thresholds
from harness.protocols.protocol import ExtraMetric, Protocol
from harness.statistics import quotient

MARKS = "!?.:,*\"()[]/'\u00b7"
_MARKS_TO_BLANKS = str.maketrans(MARKS, " " * len(MARKS))
_SPOTTABLE = re.compile(
    "[-a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01bf\u01c4-\u027f\u0386\u0388-\u03ff]{3,}"
)


@dataclass(frozen=True)
class TextRules:
    counts: Callable[[str], bool]
    """Whether a word with this label is scored; if not, it is don't-care."""
    spellings: Callable[[str], Sequence[str]]
    """The upper-case texts that are right for this label; the first is the word itself."""

    def match(self, batch: Batch, thresholds: Thresholds) -> Matches:
        labels, texts = _texts(batch.words), _texts(batch.detections)
        counted = np.fromiter(map(self.counts, labels), bool, len(labels))
        matches = match_boxes(batch, thresholds, batch.words.ignore | ~counted)
        pairs = np.flatnonzero(matches.matched)
        words, detections = matches.overlaps.word[pairs].tolist(), matches.overlaps.detection[pairs].tolist()
        misread = [
            texts[detection].upper() not in self.spellings(labels[word])
            for word, detection in zip(words, detections, strict=True)
        ]
        matches.award(pairs[np.array(misread, dtype=bool)], Match.MISREAD, 0.0)
        return matches

    def character_errors(self, words: MatchedBoxes, detections: MatchedBoxes) -> Floats:
        """Per image: the edits that would put its matched words right, and those words' characters."""
        from rapidfuzz.distance.Levenshtein import distance

        labels, texts = _texts(words.boxes.boxes), _texts(detections.boxes.boxes)
        matched = np.flatnonzero((words.kinds == Match.ONE_TO_ONE) | (words.kinds == Match.MISREAD))
        partners: Indices = words.partners[matched] + detections.boxes.starts[words.boxes.images[matched]]
        edits, characters = np.zeros((2, len(labels)))
        for word, detection in zip(matched.tolist(), partners.tolist(), strict=True):
            spellings, text = self.spellings(labels[word]), texts[detection].upper()
            characters[word] = len(spellings[0])
            if text not in spellings:
                edits[word] = min(distance(text, spelling) for spelling in spellings)
        return np.column_stack([words.boxes.totals(edits), words.boxes.totals(characters)])

    def protocol(self, name: str, description: str) -> Protocol:
        error_rate = ExtraMetric(quotient("character_error_rate", "CER"), self.character_errors)
        return replace(
            IOU,
            name=name,
            description=description,
            match=self.match,
            reads_word_texts=True,
            reads_detection_texts=True,
            extra_metrics=(AVERAGE_PRECISION, error_rate),
        )


def _texts(boxes: Boxes) -> Sequence[str]:
    return [""] * len(boxes) if boxes.texts is None else boxes.texts


def _with_or_without_outer_marks(label: str) -> list[str]:
    word = label.upper()
    spellings = [word]
    if word and word[0] in MARKS:
        spellings.append(word[1:])
    if word and word[-1] in MARKS:
        spellings += [spelling[:-1] for spelling in spellings]
    return spellings


def _cleaned(label: str) -> str:
    if label.endswith(("'s", "'S")):
        label = label[:-2]
    return label.strip("-").translate(_MARKS_TO_BLANKS).strip()


E2E = TextRules(counts=lambda label: True, spellings=_with_or_without_outer_marks).protocol(
    "e2e", "end-to-end recognition, as in ICDAR 2015"
)
WORD_SPOTTING = TextRules(
    counts=lambda label: _SPOTTABLE.fullmatch(_cleaned(label)) is not None,
    spellings=lambda label: [_cleaned(label).upper()],
).protocol("word_spotting", "recognition of plain words of three letters or more, as in ICDAR 2015")
