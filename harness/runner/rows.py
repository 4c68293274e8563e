"""Detections as the rows of a results file."""

import json

from harness.boxes import Boxes


def number_rows(boxes: Boxes) -> list[list[float]]:
    """Left, top, right, bottom, or each vertex's x and y; then any confidence."""
    if boxes.rectangular:
        rows = [outline[[0, 2]].ravel().tolist() for outline in boxes.outlines()]
    else:
        rows = [outline.ravel().tolist() for outline in boxes.outlines()]
    if boxes.confidences is not None:
        for row, confidence in zip(rows, boxes.confidences.tolist(), strict=True):
            row.append(confidence)
    return rows


def text_lines(boxes: Boxes) -> list[str]:
    """The numbers, then any text in double quotes."""
    lines = [",".join(f"{value:.7g}" for value in row) for row in number_rows(boxes)]
    if boxes.texts is None:
        return lines
    quoted = [json.dumps(text, ensure_ascii=False) for text in boxes.texts]
    return [f"{line},{text}" for line, text in zip(lines, quoted, strict=True)]
