import io

import numpy as np
import pytest
from PIL import Image

from dmmd_dash import config
from dmmd_dash.data.images import decode
from dmmd_dash.data.thumbnails import thumbnail
from dmmd_dash.errors import UnreadableError
from tests.helpers import encoded, real_data

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (80, 120, 3), np.uint8))


def problem_with(content):
    try:
        decode(content, 1)
    except UnreadableError as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"<svg onload='alert(1)'/>", "not an image"),
        (encoded(NOISE, "JPEG")[:2000], "cut short"),
        (encoded(NOISE)[:2000], "cut short"),
    ],
    ids=["empty", "text", "half a JPEG", "half a PNG"],
)
def test_an_unreadable_file_says_why(content, reason):
    assert reason in problem_with(content)


def test_too_many_pixels_are_refused(monkeypatch):
    monkeypatch.setattr(config, "PIXELS_PER_IMAGE", 1000)
    assert "megapixels" in problem_with(encoded(NOISE))


def test_transparency_becomes_white():
    assert decode(encoded(Image.new("RGBA", (2, 2), (255, 0, 0, 0))), 2).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(("dtype", "white"), [("u2", 65535), ("u2", 4095), ("f4", 1), ("i4", 255)])
def test_deep_images_keep_their_greys(dtype, white):
    values = (np.array([[0, 0.4, 1]]) * white).astype(dtype)
    assert np.asarray(decode(encoded(Image.fromarray(values), "TIFF"), 1))[0, :, 0].tolist() == [0, 102, 255]


def test_every_exif_orientation_comes_out_upright():
    files = sorted(real_data("image-formats/exif-orientation").glob("Landscape_[1-8].jpg"))
    first, *others = (np.asarray(decode(file.read_bytes(), 64).resize((24, 16)), float) for file in files)
    assert len(others) == 7
    assert max(np.abs(other - first).mean() for other in others) < 6


def test_thumbnails_carry_no_metadata():
    exif = Image.Exif()
    exif[0x010E] = "at my home"
    assert b"at my home" not in thumbnail(encoded(NOISE, "JPEG", exif=exif), 288)


def test_tiny_images_are_enlarged_without_smoothing():
    chequered = Image.fromarray((np.indices((8, 8)).sum(axis=0) % 2 * 255).astype(np.uint8))
    enlarged = np.asarray(Image.open(io.BytesIO(thumbnail(encoded(chequered), 288))))
    assert enlarged.shape[:2] == (288, 288)
    assert set(np.unique(enlarged)) == {0, 255}


def test_every_ordinary_format_loads_or_has_a_true_reason():
    folder = real_data("image-formats")
    names = [line.split(",")[0] for line in (folder / "manifest.csv").read_text().splitlines()[1:]]
    problems = {name: problem for name in names if (problem := problem_with((folder / name).read_bytes()))}
    assert len(names) == 231
    assert all("plum-blossom" in name and "AVIF file that the decoder refuses" in why for name, why in problems.items())


@pytest.mark.parametrize("name", ["hopper.Lab.tif", "hopper.bmp", "hopper.gif", "hopper.webp", "hopper_lzw.tif"])
def test_one_photo_looks_the_same_in_every_format(name):
    first, other = (
        decode(real_data(f"image-formats/pillow/{each}").read_bytes(), 128) for each in ("hopper.jpg", name)
    )
    assert np.abs(np.asarray(first.reduce(8), float) - other.reduce(8)).mean() < 6
