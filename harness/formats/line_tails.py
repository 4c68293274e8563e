"""What follows the coordinates on the lines of a set: text, a confidence, a flag or a script."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.boxes import DONT_CARE, Boxes, Flags
from harness.formats.line_shapes import TELLING_LINES, THOUSANDS, are_confidences, odd_one_out
from harness.formats.lines import NUMBER, Lines
from harness.formats.options import Role, option
from harness.formats.parsed import Request

_TEXT_PREFIX = "####"
"""Total-Text's and CTW1500's converted labels, and AdelaiDet's results, put this before each text."""
_NUMBER = re.compile(rf'\s*(?:{NUMBER}|"0?\.\d+"|"1\.0*")\s*')
_MLT_SCRIPT = re.compile(
    r'"?(Latin|Arabic|Chinese|Japanese|Korean|Bangla|Hindi|Symbols|Mixed|None)"?[,;\t](.*)'
)
_LANGUAGE = re.compile(r'\s*(?:"(?=[\w-]+"))?([A-Za-z][\w-]*)"?\s*[,;\t|](.*)')
_OPENING_FLAG = re.compile(r'\s*(?:"(?=[01]"))?([01])(?:\.0)?"?\s*[,;\t| ]\s*(.*)')
_DECIMAL_COMMA = re.compile(r"\s*0,\d+\s*")
_CLOSING_FLAG = re.compile(r"(?:.*[,;\t| ])?(0|1|true|false)\s*", re.I)
_MARK_AS_FIELD = re.compile(r'(?:^|[,;\t| ])"?###"?\s*(?:[,;\t| ]|$)|(?:^|[,;\t|])\s*#+\s*(?:[,;\t|]|$)')
_PERCENT = 100


def with_tails(boxes: Boxes, lines: Lines, tails: list[str], request: Request) -> Boxes:
    if len(tails) > 1 and all(tail.endswith(",") for tail in tails):  # A spreadsheet's empty last column.
        tails = [tail[:-1] for tail in tails]
    if request.role == "truth":
        return _as_words(boxes, lines, tails)
    return _as_detections(boxes, lines, tails, request)


def texts_of(tails: Sequence[str]) -> list[str]:
    if _are_prefixed(tails):
        return [unquoted(tail).strip().removeprefix(_TEXT_PREFIX).strip() for tail in tails]
    return [unquoted(tail) if '"' in tail else tail for tail in tails]


def unquoted(text: str) -> str:
    inner = text.strip()
    if len(inner) > 1 and inner[0] == inner[-1] == '"':
        return inner[1:-1].replace("\\\\", "\\").replace('\\"', '"')
    return text


def _are_prefixed(tails: Sequence[str]) -> bool:
    """A don't-care word among them has seven hashes, or only its own three."""
    stripped = (unquoted(tail).strip() for tail in tails)
    if not all(tail.startswith(_TEXT_PREFIX) or tail == DONT_CARE for tail in stripped):
        return False
    return any(unquoted(tail).strip() not in (_TEXT_PREFIX, DONT_CARE) for tail in tails)


def _as_words(boxes: Boxes, lines: Lines, tails: list[str]) -> Boxes:
    if not tails or _are_prefixed(tails):
        texts = texts_of(tails)
        return _with_texts_and_marks(boxes, lines, texts, texts)
    if columns := _two_columns(_MLT_SCRIPT, tails):
        return replace(boxes, texts=texts_of(columns[1]), attributes={"script": columns[0]})
    if (columns := _two_columns(_LANGUAGE, tails)) and (_has_mark(columns[1]) or len(tails) >= TELLING_LINES):
        _refuse_closing_flags(boxes, lines, tails)
        return replace(boxes, texts=texts_of(columns[1]), attributes={"language": columns[0]})
    if columns := _two_columns(_OPENING_FLAG, tails):
        flags, rests = columns
        never_set = len(flags) > 1 and "1" not in flags and not all(map(str.isdigit, rests))
        if never_set or _has_mark(rests) or all(rest.startswith('"') for rest in rests):
            return _after_flags(boxes, lines, flags, texts_of(rests))
        if len(set(flags)) > 1:
            raise lines.error(flags.index("1"), _unclear_flag(boxes, "ignore,text"))
    _refuse_closing_flags(boxes, lines, tails)
    if boxes.rectangular and all(map(_NUMBER.fullmatch, tails)) and any("-" in tail for tail in tails):
        raise lines.error(
            0, f"ends in a number, as all lines do. {_declare(boxes, 'truth', 'degrees', 'text')}"
        )
    return _with_texts_and_marks(boxes, lines, texts_of(tails), tails)


def _with_texts_and_marks(boxes: Boxes, lines: Lines, texts: Sequence[str], tails: Sequence[str]) -> Boxes:
    boxes = replace(boxes, texts=texts)
    return boxes if _has_mark(tails) else replace(boxes, ignore=_other_marks(boxes, lines, tails))


def _two_columns(pattern: re.Pattern[str], tails: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """None unless every line has them."""
    firsts, rests = [], []
    for tail in tails:
        if not (parts := pattern.fullmatch(tail)):
            return None
        firsts.append(parts[1])
        rests.append(parts[2])
    return firsts, rests


def _has_mark(tails: Sequence[str]) -> bool:
    return any(DONT_CARE in tail and unquoted(tail).strip() == DONT_CARE for tail in tails)


def _after_flags(boxes: Boxes, lines: Lines, flags: Sequence[str], texts: Sequence[str]) -> Boxes:
    """As in RCTW, where 1 goes with `###`. With any other text, a 1 could as well be a class."""
    for index, (flag, text) in enumerate(zip(flags, texts, strict=True)):
        if flag == "1" and text != DONT_CARE:
            raise lines.error(index, _unclear_flag(boxes, "ignore,text"))
    return replace(boxes, texts=texts)


def _refuse_closing_flags(boxes: Boxes, lines: Lines, tails: Sequence[str]) -> None:
    if not all(map(_CLOSING_FLAG.fullmatch, tails)):
        return
    flags = [_CLOSING_FLAG.sub(r"\1", tail).lower() in ("1", "true") for tail in tails]
    alone = all(tail.strip().isalnum() for tail in tails)
    if len(set(flags)) > 1 or (not alone and len(tails) >= TELLING_LINES):
        raise lines.error(int(np.argmax(flags)), _unclear_flag(boxes, "ignore" if alone else "text,ignore"))


def _unclear_flag(boxes: Boxes, columns: str) -> str:
    advice = _declare(boxes, "truth", columns, "text")
    return f"has a 0 or 1, as all lines do, which may mark difficult words. {advice}"


def _other_marks(boxes: Boxes, lines: Lines, tails: Sequence[str]) -> Flags:
    """In a set that has no plain `###`. Among polygons, Total-Text's `#` stands for it."""
    ignore = np.zeros(len(tails), dtype=bool)
    for index in [index for index, tail in enumerate(tails) if "#" in tail]:
        text = unquoted(tails[index]).strip()
        is_quoted = text != tails[index].strip() and '"' not in text
        if not text.strip("#") and not boxes.quadrilateral:
            ignore[index] = True
        elif not text.strip("#") and not is_quoted:
            as_text = option("truth", "columns", f"{_shape_columns(boxes)},text")
            raise lines.error(
                index,
                f"may be marked as don't-care. If so, write ### for {text}; if it is a word, give {as_text}",
            )
        elif not is_quoted and _MARK_AS_FIELD.search(tails[index]):
            raise lines.error(
                index,
                f"has a don't-care mark beside another field. {_declare(boxes, 'truth', '_,text', 'text,_')}",
            )
    return ignore


def _as_detections(boxes: Boxes, lines: Lines, tails: list[str], request: Request) -> Boxes:
    if not any(tail.strip(", \t") for tail in tails):
        return boxes
    fields = [lines.separator(index).split(tail, maxsplit=1) for index, tail in enumerate(tails)]
    commas = [index for index, parts in enumerate(fields) if _DECIMAL_COMMA.fullmatch(parts[0])]
    if 2 * len(commas) > len(tails):
        raise lines.error(commas[0], "has a number with a comma in it; write a confidence as 0.95")
    numeric = np.array([bool(_NUMBER.fullmatch(parts[0])) for parts in fields])
    firsts = [
        parts[0].strip().strip('"') for parts, is_number in zip(fields, numeric, strict=True) if is_number
    ]
    numbers = np.array(firsts, dtype=np.float64)
    if not numeric.all():
        others_empty = not any(tails[index].strip(", \t") for index in np.flatnonzero(~numeric))
        mostly_confidences = 2 * len(numbers) > len(tails) and are_confidences(numbers)
        if mostly_confidences or (others_empty and not all(map(_cannot_be_confidence, firsts))):
            raise odd_one_out(lines, numeric, "a number after its coordinates")
        return replace(boxes, texts=texts_of(tails))
    rests = ["".join(parts[1:]) for parts in fields]
    if _are_amounts(tails, firsts, rests, request):
        return replace(boxes, texts=texts_of(tails))
    if (outside := np.isfinite(numbers) & ((numbers < 0) | (numbers > _PERCENT))).any():
        meanings = ["degrees", "confidence"] if boxes.rectangular else ["confidence", "_"]
        raise lines.error(
            int(outside.argmax()),
            f"has a number after its coordinates that is no confidence from 0 to 1, or to {_PERCENT}. "
            + _declare(boxes, "detections", *meanings),
        )
    texts = texts_of(rests) if any(rest.strip(", \t") for rest in rests) else None
    return replace(boxes, confidences=numbers, texts=texts)


def _cannot_be_confidence(number: str) -> bool:
    return number.isdigit() and (len(number) > 3 or int(number) > _PERCENT or number != str(int(number)))


def _are_amounts(tails: Sequence[str], firsts: Sequence[str], rests: Sequence[str], request: Request) -> bool:
    """Whether a number on every line is its text. For small whole numbers, the ground truth decides."""
    if not all(first.isdigit() for first in firsts):
        return False
    if any(rest.strip() and not THOUSANDS.fullmatch(tail) for tail, rest in zip(tails, rests, strict=True)):
        return False
    if any(map(_cannot_be_confidence, firsts)) or any(map(str.strip, rests)):
        return True
    words = request.truth.boxes.boxes if request.truth else None
    texts = [text for text in (words.texts or () if words else ()) if text != DONT_CARE]
    return 2 * sum(text.strip().isdigit() for text in texts) > len(texts)


def _shape_columns(boxes: Boxes) -> str:
    return "x1,y1,x2,y2" if boxes.rectangular else "x,y..."


def _declare(boxes: Boxes, role: Role, likely: str, other: str) -> str:
    shape = _shape_columns(boxes)
    return f"Say what the fields are, as in {option(role, 'columns', f'{shape},{likely}')} or {shape},{other}"
