"""What the synthetic signs say."""

# ruff: noqa: SIM905
import string

import numpy as np

WORDS = """
a an at be by do for in is it my no of on or the to up we all and are not you our out new off top way day
open closed exit entry only stop slow danger caution notice warning private public parking keep clear please
road street lane avenue square bridge station airport harbour centre north south east west left right ahead
hotel cafe bakery market garden library museum theatre school college office clinic pharmacy gallery studio
fire door alarm lift stairs floor level room hall gate push pull press here welcome thank visitors staff
coffee fresh bread pizza grill juice milk fruit quality service repairs sale offer price free gift daily
books guide edition volume history science design systems digital power energy light audio video mobile
Monday Friday Sunday January July hours until tickets platform delivery loading vehicles cycle footpath
information reception emergency assembly point recycling paper glass water will little village family
""".split()
ONSETS = (
    "b c d f g h j k l m n p qu r s t v w x y z l m n r s t br ch cl cr fl gr pl pr sh sp st th tr".split()
)
VOWELS = "a e i o u a e i o e ea ou ee oo ai y".split()
CODAS = "n r s t l m d g k p ng ll ck ss nt rt ff".split()
LONE_CHARACTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ" + 2 * "123456789" + "abdefghkmnsw&"
"""Alone, an I or an O is only a bar or a ring."""


def _pick(random: np.random.Generator, options: list[str] | str) -> str:
    return options[random.integers(len(options))]


def _syllable(random: np.random.Generator) -> str:
    onset = _pick(random, ONSETS) if random.random() < 0.85 else ""
    return onset + _pick(random, VOWELS) + (_pick(random, CODAS) if random.random() < 0.45 else "")


def _word(random: np.random.Generator) -> str:
    kind = random.random()
    if kind < 0.45:
        return _pick(random, WORDS)
    if kind < 0.85:
        return "".join(_syllable(random) for _ in range(random.integers(1, 4)))
    if kind < 0.94:
        return "".join(_pick(random, string.digits) for _ in range(random.integers(1, 6)))
    if kind < 0.99:
        return "".join(
            _pick(random, string.ascii_uppercase + string.digits) for _ in range(random.integers(1, 5))
        )
    return "&"


def _punctuated(random: np.random.Generator, word: str) -> str:
    kind = random.random()
    if kind < 0.06:
        return word + _pick(random, [".", ",", ":", "!", "?", "'s"])
    if kind < 0.09:
        return word + _pick(random, "-./") + _word(random)
    return f"({word})" if kind < 0.1 else word


def lone_character(random: np.random.Generator) -> str:
    return _pick(random, LONE_CHARACTERS)


def line_of_words(random: np.random.Generator, count: int, case: str, readable: bool = False) -> list[str]:
    """`case` is upper, title, sentence or lower. Readable lines hold dictionary words only."""
    words = [_pick(random, WORDS) if readable else _punctuated(random, _word(random)) for _ in range(count)]
    if case == "upper":
        return [word.upper() for word in words]
    capitals = {"title": count, "sentence": 1, "lower": 0}[case]
    return [word[0].upper() + word[1:] if index < capitals else word for index, word in enumerate(words)]
