"""Turns image files into RGB arrays."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from harness.errors import InputError
from harness.support.limits import MAX_IMAGE_BYTES, MAX_PIXELS, check_size

# Pillow hands some other formats, such as EPS, to external programs.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM")

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""What sets a photo upright, by its EXIF orientation."""
_SIDEWAYS = (5, 6, 7, 8)
_BACKGROUNDS = {255: slice(192, 256), 0: slice(0, 64), 128: slice(64, 192)}
"""Grey levels to put behind a transparent image, in order of preference, and the levels that each hides."""
_PREVIEW_OR_MASK = 0b101
"""Bits of a TIFF page's NewSubfileType."""


class ImageHeader(NamedTuple):
    stored_size: tuple[int, int]
    """Width and height."""
    orientation: int
    """As in EXIF: 1 if the stored pixels are upright."""

    @property
    def turned(self) -> bool:
        return self.orientation != 1

    @property
    def upright_size(self) -> tuple[int, int]:
        width, height = self.stored_size
        return (height, width) if self.orientation in _SIDEWAYS else (width, height)


def read_header(file: bytes | str | Path) -> ImageHeader:
    """From a file's content or its path, without decoding it."""
    with _opened(file, "image" if isinstance(file, bytes) else str(file)) as image:
        return ImageHeader(image.size, _orientation(image))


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
        turn = _TURNS.get(_orientation(image)) if upright else None
        _require_one_page(image, name)
        rgb = _as_rgb(image)
        return np.array(rgb if turn is None else rgb.transpose(turn))


def decode_thumbnail(data: bytes, name: str, side: int) -> NDArray[np.uint8]:
    """Grey and square. Much quicker on a JPEG than decoding it whole, and it finds the same damage."""
    with _opened(data, name) as image:
        _require_one_page(image, name)
        image.draft("L", (4 * side, 4 * side))
        return np.asarray(_as_rgb(image).convert("L").resize((side, side), Image.Resampling.BILINEAR))


@contextmanager
def _opened(file: bytes | str | Path, name: str) -> Iterator[Image.Image]:
    """Only the header has been read so far."""
    too_large = InputError(f"{name}: larger than the limit of {MAX_PIXELS // 10**6} megapixels")
    try:
        with Image.open(io.BytesIO(file) if isinstance(file, bytes) else file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(f"{name}: not an image ({', '.join(FORMATS)})") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise InputError(f"{name}: damaged image: {error}") from error


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":
        return 1  # Pillow has already applied it, as other readers of TIFF do.
    # PNG's own method decodes the whole image, to look for a late tag that viewers ignore.
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    return orientation if orientation in _TURNS else 1


def _require_one_page(image: Image.Image, name: str) -> None:
    """The text on any other page would be missed without a word."""
    # The further frames of a phone's JPEG (MPO) are previews and depth maps.
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return
    if image.format == "TIFF":
        kinds = (
            page.getexif().get(ExifTags.Base.NewSubfileType, 0) for page in ImageSequence.Iterator(image)
        )
        next(kinds)
        if all(kind & _PREVIEW_OR_MASK for kind in kinds):
            image.seek(0)
            return
    raise InputError(f"{name}: holds several pages or frames; save each as an image of its own")


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_eight_bit(np.asarray(image)))
    if image.has_transparency_data:
        image = _flattened(image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _flattened(image: Image.Image) -> Image.Image:
    """On white, black or grey: whichever hides the least of what borders on the transparent parts."""
    alpha = np.asarray(image.getchannel("A"))
    clear = np.pad(alpha < 255, 1)
    border = clear[1:-1, 1:-1] | clear[:-2, 1:-1] | clear[2:, 1:-1] | clear[1:-1, :-2] | clear[1:-1, 2:]
    border &= alpha > 0
    brightness = np.asarray(image.convert("L"))
    ink = np.bincount(brightness[border], alpha[border], 256)
    level = min(_BACKGROUNDS, key=lambda level: ink[_BACKGROUNDS[level]].sum())
    return Image.alpha_composite(Image.new("RGBA", image.size, (level, level, level)), image)


def _eight_bit(grey: NDArray[np.generic]) -> NDArray[np.uint8]:
    """Pillow would clip these at 255. Files don't say how much of their range is used, so go by the peak."""
    values = np.nan_to_num(grey.astype(np.float32))
    peak = float(values.max())
    white = next((level for level in (1, 255, 4095, 65535) if peak <= level), peak)
    return np.rint(values.clip(0) * (255 / white)).astype(np.uint8)
