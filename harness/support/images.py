"""Turns image files into RGB arrays."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from harness.errors import InputError
from harness.support.limits import MAX_IMAGE_BYTES, MAX_PIXELS, check_size

# Pillow hands some other formats, such as EPS, to external programs.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM")


def read_image(path: str | Path, *, upright: bool = False) -> NDArray[np.uint8]:
    """Give `upright` for a user's photo, to turn it as its EXIF orientation says."""
    try:
        check_size(str(path), Path(path).stat().st_size, MAX_IMAGE_BYTES)
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return decode_image(data, str(path), upright=upright)


def decode_image(data: bytes, name: str = "image", *, upright: bool = False) -> NDArray[np.uint8]:
    """Height x width x 3. The stored pixels, which data sets are labelled on, unless `upright`."""
    with _opened(data, name) as image:
        if upright:
            ImageOps.exif_transpose(image, in_place=True)
        return np.array(_as_rgb(image))


def decode_thumbnail(data: bytes, name: str, side: int) -> NDArray[np.uint8]:
    """Grey and square. Much quicker on a JPEG than decoding it whole, and it finds the same damage."""
    with _opened(data, name) as image:
        image.draft("L", (4 * side, 4 * side))
        return np.asarray(_as_rgb(image).convert("L").resize((side, side), Image.Resampling.BILINEAR))


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    """Only the header has been read so far."""
    too_large = InputError(f"{name}: larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(f"{name}: not an image ({', '.join(FORMATS)})") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise InputError(f"{name}: damaged image: {error}") from error


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bit(grey: NDArray[np.generic]) -> NDArray[np.uint8]:
    """Pillow would clip these at 255. Files don't say how much of their range is used, so go by the peak."""
    values = np.nan_to_num(grey.astype(np.float32))
    peak = float(values.max())
    white = next((level for level in (1, 255, 4095, 65535) if peak <= level), peak)
    return np.rint(values.clip(0) * (255 / white)).astype(np.uint8)
