"""The largest input that the harness takes. Each is checked before the work that it bounds."""

from harness.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
"""One file of labels or results."""
MAX_UNPACKED_BYTES = 512 * 2**20
"""All the label or result files in a zip or folder."""
MAX_LINES = 10_000_000
"""In all the text files of a zip or folder."""
MAX_BOXES_PER_IMAGE = 100_000
MAX_VERTICES = 5_000
MAX_CROSSINGS = 1_000
"""Of one outline with itself."""
MAX_COORDINATE = 1e9
MAX_IMAGE_BYTES = 512 * 2**20
MAX_PIXELS = 80_000_000


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what}: {size / 2**20:,.0f} MiB is over the limit of {limit / 2**20:,.0f} MiB")
