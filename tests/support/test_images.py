import io

import numpy as np
import pytest
from PIL import Image, ImageFile, ImageOps, TiffImagePlugin

from harness.errors import InputError
from harness.support.images import decode_image, decode_thumbnail, read_header, read_image

GREY = np.arange(256, dtype=np.uint8).reshape(16, 16)


def encoded(image, format="PNG", **options):
    content = io.BytesIO()
    image.save(content, format, **options)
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


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(
    ("inks", "background"),
    [
        (["black"], 255),
        (["navy"], 255),
        (["white"], 0),
        (["yellow"], 0),
        (["white", "black"], 128),
        ([], 255),
    ],
)
def test_text_on_transparency_stays_visible(mode, inks, background):
    image = Image.new("RGBA", (9, 3))
    for position, ink in enumerate(inks):
        image.paste(ink, (3 * position + 1, 1, 3 * position + 2, 2))
    grey = Image.fromarray(decode_image(encoded(image.convert(mode)))).convert("L")
    assert grey.getpixel((0, 0)) == background
    assert all(abs(grey.getpixel((3 * position + 1, 1)) - background) > 100 for position in range(len(inks)))


def test_a_large_white_sign_does_not_hide_the_black_text_beside_it():
    image = Image.new("RGBA", (200, 200))
    image.paste("white", (1, 1, 150, 199))
    image.paste("black", (160, 1, 161, 9))
    assert decode_image(encoded(image))[0, 0].tolist() == [128] * 3


@pytest.mark.parametrize("format", ["TIFF", "GIF", "PNG", "WEBP"])
def test_several_pages_are_refused(format):
    content = encoded(Image.fromarray(GREY), format, save_all=True, append_images=[Image.fromarray(~GREY)])
    with pytest.raises(InputError, match="scan: holds several pages"):
        decode_image(content, "scan")
    with pytest.raises(InputError, match="scan: holds several pages"):
        decode_thumbnail(content, "scan", 1)


def test_previews_are_not_pages():
    photo, preview = Image.fromarray(GREY), Image.new("L", (4, 4))
    assert decode_image(encoded(photo, "MPO", save_all=True, append_images=[preview])).shape == (16, 16, 3)
    content = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(content) as pages:
        for page, kind in (photo, 0), (preview, 1):
            page.save(pages, "TIFF", tiffinfo={254: kind})
            pages.newFrame()
    assert Image.open(content).n_frames == 2
    assert np.array_equal(decode_image(content.getvalue())[..., 0], GREY)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(10))
def test_upright_is_what_a_viewer_shows(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(Image.fromarray(GREY[:8]), format, exif=exif)
    shown = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB")
    assert np.array_equal(decode_image(content, upright=True), shown)
    header = read_header(content)
    assert header.upright_size == shown.size
    assert decode_image(content).shape[1::-1] == header.stored_size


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
