"""Whether a detector was trained on photos of the split that it is scored on."""

import re
from collections.abc import Iterable

from harness.data.cards import LOCAL, Card, card_names, load_card


def contamination(training_sets: Iterable[str], dataset: str | Card, split: str) -> list[str]:
    """A sentence for each training set (`dataset:split`, or all of `dataset`) with photos of this split.

    >>> contamination(["icdar13:train"], "icdar11", "test")
    ["trained on icdar13:train: ICDAR 2011's test set holds at least 13 ICDAR 2013 training images"]
    """
    trained = set(map(_plain, training_sets))
    if not trained:
        return []
    cards = list(map(load_card, card_names()))
    if isinstance(dataset, Card):
        cards.append(dataset)
        dataset = dataset.name
    scored = f"{dataset.removesuffix(LOCAL)}:{split}"
    shared = {scored: "the split that is scored"}
    for card in cards:
        for overlap in card.overlaps:
            own = f"{card.name}:{overlap.split}"
            if _plain(own) == _plain(scored):
                shared.setdefault(overlap.other, overlap.note)
            elif _covers(_plain(overlap.other), _plain(scored)):
                shared.setdefault(own, overlap.note)
    return [
        f"trained on {other}: {note}"
        for other, note in shared.items()
        if any(_covers(name, _plain(other)) or _covers(_plain(other), name) for name in trained)
    ]


def _covers(whole: str, part: str) -> bool:
    """A data set's bare name stands for all its splits."""
    return whole in (part, part.rpartition(":")[0])


def _plain(name: str) -> str:
    """Users type their detectors' training sets: `ICDAR 2013` is `icdar13`, and `Total-Text` `totaltext`."""
    name = name.casefold().replace(LOCAL, "")
    name = re.sub(r"[-_ ]", "", name)
    return re.sub(r"^(icdar|mlt)20(?=\d\d)", r"\1", name)
