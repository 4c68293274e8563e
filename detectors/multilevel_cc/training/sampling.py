"""Random choices that both networks' examples need."""

import numpy as np
from numpy.typing import NDArray


def some_rows(random: np.random.Generator, wanted: NDArray[np.bool_], most: int) -> NDArray[np.intp]:
    """Up to `most` of the wanted rows, in random order."""
    return random.permutation(np.flatnonzero(wanted))[:most]
