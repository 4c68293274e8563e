"""The measures of a strip: a part of a photo, scaled so that the text in it has one height.

In this package boxes run between pixel edges, so that they scale by plain multiplication.
"""

TEXT_HEIGHT, STRIP_HEIGHT = 20, 48
TRAINING_STRIP_HEIGHT = 64
"""The network reads the lower strips as well as these, in three quarters of the time."""
CELL = 4
"""The network answers once for each square of this side."""
SIZE_STEP = 16
"""A strip's sides are multiples of the network's coarsest stride."""
EDGE_UNIT = 16
"""The network gives distances to a word's edges in this many pixels."""
