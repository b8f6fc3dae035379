"""Deep, floating-point, multi-band and medical images, and the one intensity range that a comparison gives them."""

import io

import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image

import dmmd_dash as dmmd
from dmmd_dash import config
from dmmd_dash.data.images import decode, dimensions, file_format
from dmmd_dash.errors import UnreadableError
from tests.helpers import encoded

QUICKLY = {"encoder": "pixels", "exemplars": 3, "criticisms": 0}
COLOURS = np.random.default_rng(0).integers(0, 256, (16, 24, 3), np.uint8)
GREYS = COLOURS[..., 0]


def tiff(values, **options):
    tifffile.imwrite(buffer := io.BytesIO(), values, **options)
    return buffer.getvalue()


def dicom(values, kind="MONOCHROME2", bits=12, preamble=True, compression=None, **tags):
    scan = pydicom.Dataset()
    scan.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    scan.set_pixel_data(values, kind, bits)
    scan.update(tags)
    if compression:
        scan.compress(compression)
    if not preamble:
        del scan.file_meta
    scan.save_as(buffer := io.BytesIO(), enforce_file_format=preamble, implicit_vr=None if preamble else True)
    return buffer.getvalue()


def scenes(seed, count=16):
    """Smooth grey pictures with values from 0 to 1."""
    coarse = np.random.default_rng(seed).random((count, 5, 5), np.float32)
    return [np.asarray(Image.fromarray(each).resize((32, 32), Image.Resampling.BILINEAR)) for each in coarse]


def folders(tmp_path, **contents):
    for name, own in contents.items():
        (tmp_path / name).mkdir()
        for i, content in enumerate(own):
            (tmp_path / name / f"{i}.tif").write_bytes(content)
    return [tmp_path / name for name in contents]


def error_from(content, expected, levels=None):
    return np.abs(np.asarray(decode(content, 1, None, levels), int) - np.atleast_3d(expected)).max()


DEEP, TWELVE = COLOURS.astype("u2") * 257, GREYS.astype("u2") * 16
SAVED = {
    "16-bit TIFF": (tiff(DEEP, photometric="rgb"), COLOURS),
    "12 bits in 16": (tiff(COLOURS.astype("u2") * 16, photometric="rgb"), COLOURS),
    "12 bits in a PNG": (imagecodecs.png_encode(COLOURS.astype("u2") * 16), COLOURS),
    "planar, LZW": (
        tiff(np.moveaxis(DEEP, 2, 0), photometric="rgb", planarconfig="separate", compression="lzw"),
        COLOURS,
    ),
    "three grey bands": (tiff(COLOURS, photometric="minisblack", planarconfig="contig"), COLOURS),
    "float, tiled": (
        tiff(COLOURS / np.float32(255), photometric="rgb", tile=(16, 16), compression="zlib", predictor=True),
        COLOURS,
    ),
    "half": (tiff((GREYS / 255).astype("f2")), GREYS),
    "double, big-endian": (tiff(GREYS / 255, byteorder=">", bigtiff=True), GREYS),
    "white is zero": (tiff(65535 - DEEP[..., 0], photometric="miniswhite"), GREYS),
    "turned": (tiff(np.rot90(TWELVE), extratags=[(274, "H", 1, 6)]), GREYS),
    "with opacity": (tiff(np.dstack([DEEP, 0 * TWELVE]), photometric="rgb"), 255 + 0 * GREYS),
    "DICOM": (dicom(TWELVE), GREYS),
    "DICOM, no preamble": (dicom(TWELVE, preamble=False), GREYS),
    "DICOM, compressed": (dicom(TWELVE, compression=pydicom.uid.RLELossless), GREYS),
    "DICOM, inverted": (dicom(4095 - TWELVE, "MONOCHROME1"), GREYS),
    "DICOM, rescaled": (dicom(TWELVE // 2 + 500, RescaleSlope=2, RescaleIntercept=-1000), GREYS),
    "DICOM, window": (
        dicom(
            GREYS.astype("u2") + 900, RescaleSlope=1, RescaleIntercept=-1000, WindowCenter=[28, 0], WindowWidth=[256, 9]
        ),
        GREYS,
    ),
    "DICOM, colour": (dicom(COLOURS, "RGB", 8), COLOURS),
}


@pytest.mark.parametrize("name", SAVED)
def test_one_picture_looks_the_same_however_it_is_stored(name):
    content, expected = SAVED[name]
    assert error_from(content, expected) <= 1
    assert dimensions(content) == (24, 16)


@pytest.mark.parametrize("kind", ["JPEG2000", "PPM", "TGA", "PCX", "QOI", "SGI", "DDS", "IM", "DIB"])
def test_pillows_other_still_formats_are_read(kind):
    content = encoded(Image.fromarray(COLOURS), kind)
    assert (error_from(content, COLOURS), file_format(content)) == (0, kind)


def test_postscript_is_never_run():
    with pytest.raises(UnreadableError, match="not an image"):
        decode(encoded(Image.fromarray(COLOURS), "EPS"), 1)


def test_bands_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(config, "PIXELS_PER_IMAGE", 1000)
    with pytest.raises(UnreadableError, match="its bands"):
        decode(tiff(np.zeros((20, 20, 8), "u2"), photometric="minisblack", planarconfig="contig"), 1)


def test_a_missing_dicom_decoder_is_named():
    content = dicom(TWELVE, compression=pydicom.uid.RLELossless)
    scan = pydicom.dcmread(io.BytesIO(content))
    scan.file_meta.TransferSyntaxUID = pydicom.uid.JPEGLosslessSV1
    scan.save_as(buffer := io.BytesIO())
    with pytest.raises(UnreadableError, match=r"pip install 'dmmd-dash\[dicom\]'"):
        decode(buffer.getvalue(), 1)


@pytest.mark.parametrize(
    ("no_data", "is_declared"), [(-1, True), (7e4, True), (-9999, False), (np.nan, False), (-3.4e38, False)]
)
def test_no_data_does_not_set_the_range(no_data, is_declared):
    tags = [(42113, "s", 0, repr(no_data))] * is_declared
    content = tiff(np.pad(GREYS / np.float32(255), 4, constant_values=no_data), extratags=tags)
    assert error_from(content, np.pad(GREYS, 4)) == 0


def test_a_change_of_gain_shows_as_what_it_is(tmp_path):
    dim, bright = ([tiff((scene * gain).astype("u2")) for scene in scenes(gain)] for gain in (3000, 6000))
    comparison = dmmd.compare(folders(tmp_path, dim=dim, bright=bright), **QUICKLY)
    assert comparison.to_dict()["method"]["levels"] == [0, 8191]
    assert "share one range: 0 is black, 8,191 white" in str(comparison)
    brightness = comparison.analysis.items.properties[:, 0].reshape(2, -1).mean(axis=1)
    assert brightness[1] / brightness[0] == pytest.approx(2, rel=0.1)
    assert comparison.drifted()


def test_a_vector_is_cached_under_its_range(tmp_path):
    contents = {
        name: [tiff((scene * gain).astype("u2")) for scene in scenes(seed)]
        for seed, (name, gain) in enumerate({"a": 1000, "b": 1000, "c": 4000}.items())
    }
    a, b, c = folders(tmp_path, **contents)
    dmmd.compare([a, b], **QUICKLY)
    cached, fresh = (
        dmmd.compare([a, c], cache=cache, **QUICKLY).analysis.items.datasets[0].rows for cache in (True, False)
    )
    assert np.array_equal(cached, fresh)


def test_the_range_is_kept_by_extensions_and_shown_in_the_dashboard(store, tmp_path):
    contents = {name: [tiff(scene * 10 + 280 + 5 * seed) for scene in scenes(seed)] for seed, name in enumerate("abc")}
    a, b, c = folders(tmp_path, **contents)
    first = dmmd.compare([a, b], **QUICKLY)
    black, white = first.result.method.levels
    assert 279 <= black < white <= 296
    assert dmmd.compare([a, b, c], extend=first).result.method.levels == (black, white)
    item = dmmd.open(first.save()).analysis.items.item(0)
    shown = np.asarray(Image.open(io.BytesIO(store.files.thumbnail(item.picture, "small"))))
    assert shown.mean() == pytest.approx((scenes(0)[0].mean() * 10 + 280 - black) / (white - black) * 255, abs=2)


def test_one_wild_image_does_not_flatten_the_others(tmp_path):
    usual, other = ([tiff(scene) for scene in scenes(seed)] for seed in (0, 1))
    comparison = dmmd.compare(folders(tmp_path, a=usual, b=[*other, tiff(scenes(2)[0] * 1e6)]), **QUICKLY)
    assert comparison.result.method.levels == (0, 1)
    assert "Far higher values in 1 image" in str(comparison)


def test_a_change_in_the_last_band_alone_is_found(tmp_path):
    def tiles(seed, last):
        bands = np.stack([scenes(5 * seed + band) for band in range(5)], axis=-1) * [1, 1, 1, 1, last] * 4000
        return [tiff(tile.astype("u2"), photometric="minisblack", planarconfig="contig") for tile in bands]

    comparison = dmmd.compare(folders(tmp_path, a=tiles(0, 1), b=tiles(1, 0.3)), **QUICKLY)
    assert comparison.drifted()
    assert "32 images of 5 bands, all the bands are used" in str(comparison)


def test_the_report_holds_the_pictures_of_deep_images(tmp_path):
    below, above = ([tiff(scene - offset) for scene in scenes(offset)] for offset in (0, 1))
    report = dmmd.compare(folders(tmp_path, a=below, b=above), **QUICKLY).report_html()
    assert ('src="picture:' in report, "data:image/webp" in report, ': "data:,"' in report) == (False, True, False)


RAMP = np.tile(np.arange(0, 256, 8, dtype=np.uint8), (32, 1))


def long_table():
    table = pydicom.Dataset()
    table.LUTDescriptor = [4096, 0, 8]
    table.add_new("LUTData", "US", (np.arange(4096) // 16).tolist())
    return [table]


@pytest.mark.parametrize(
    "content",
    [
        lambda: tiff(RAMP, compression="jpeg2000"),
        lambda: tiff(RAMP, compression="lerc"),
        lambda: tiff(np.dstack([RAMP] * 3), compression="webp"),
        lambda: tiff(RAMP, bigtiff=True, byteorder=">"),
        lambda: dicom(RAMP * np.uint16(16), VOILUTSequence=long_table()),
        lambda: dicom(RAMP, bits=8, RescaleSlope=None, RescaleIntercept=None),
        lambda: dicom(
            RAMP,
            bits=8,
            RescaleSlope=1 / 128,
            RescaleIntercept=0,
            VOILUTFunction="LINEAR_EXACT",
            WindowCenter=1,
            WindowWidth=2,
        ),
        lambda: dicom((RAMP - 128).view(np.int8), bits=8),
        lambda: dicom(RAMP // 4, bits=6),
    ],
)
def test_a_ramp_stays_a_ramp_in_the_rarer_kinds_of_file(content):
    assert np.abs(np.asarray(decode(content(), 32).convert("L"), int) - RAMP).max() <= 8
