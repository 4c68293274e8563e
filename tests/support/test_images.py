import io

import numpy as np
import pytest
from PIL import Image, ImageFile

from harness.errors import InputError
from harness.support.images import decode_image, decode_thumbnail, read_image

GREY = np.arange(256, dtype=np.uint8).reshape(16, 16)


def encoded(image, format="PNG"):
    content = io.BytesIO()
    image.save(content, format)
    return content.getvalue()


@pytest.mark.parametrize(
    ("image", "format"),
    [
        *(
            (Image.fromarray(GREY).convert(mode), "TIFF")
            for mode in ("L", "P", "LA", "RGBA", "CMYK", "I", "F")
        ),
        (Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
        (Image.fromarray(GREY.astype(np.float32) / 255), "TIFF"),
    ],
)
def test_every_mode_gives_the_same_pixels(image, format):
    pixels = decode_image(encoded(image, format))
    assert pixels.dtype == np.uint8 and pixels.flags.writeable
    assert np.array_equal(pixels, np.dstack([GREY] * 3))


def test_black_text_on_a_transparent_ground_stays_visible():
    image = Image.new("RGBA", (2, 1))
    image.putpixel((0, 0), (0, 0, 0, 255))
    assert decode_image(encoded(image)).tolist() == [[[0, 0, 0], [255, 255, 255]]]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "WEBP"])
def test_truncated_images_are_errors(format):
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), dtype=np.uint8)
    content = encoded(Image.fromarray(noise), format)
    with pytest.raises(InputError, match="cut: damaged image"):
        decode_image(content[: len(content) // 2], "cut")
    with pytest.raises(InputError, match="cut: damaged image"):
        decode_thumbnail(content[: len(content) // 2], "cut", 1)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 10_000, 60_000])
def test_huge_images_are_refused_before_decoding(monkeypatch, side):
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
    with pytest.raises(InputError, match="limit of 80 megapixels"):
        decode_image(f"P6 {side} {side} 255 ".encode())


def test_other_files(tmp_path):
    (tmp_path / "a.jpg").write_text("<html>")
    for name, message in {"a.jpg": "not an image", "b.jpg": "No such file"}.items():
        with pytest.raises(InputError, match=message):
            read_image(tmp_path / name)
