"""The one image decoder, behind vectors and thumbnails alike."""

import io
import re
import warnings
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pi_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from dmmd_dash import config
from dmmd_dash.errors import UnreadableError

DECODER_VERSION = 1
"""Part of the key of every cached vector and thumbnail: raise it when any file would decode differently."""

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF")
_SIGNATURES = {
    "a JPEG": rb"\xff\xd8\xff",
    "a PNG": rb"\x89PNG",
    "a TIFF": rb"II[*+]\0|MM\0[*+]",
    "an AVIF": rb"....ftypavi",
    "a HEIC": rb"....ftyp(hei|mif1)",
}
_EXIF_DETAILS, _DATE_TAKEN = 0x8769, 0x9003

pi_heif.register_heif_opener()

# Our own limit is checked before any pixel is read, and is below the one at which Pillow refuses.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


Region = tuple[int, int, int, int]
"""A box within an upright image, in pixels: left, top, right, bottom."""


def picture_key(digest: str, region: Sequence[int] | None) -> str:
    """Name a file's image, or a region of it, in one string. Vectors and thumbnails are kept under this key."""
    return f"{digest}@{','.join(map(str, region))}" if region else digest


def split_picture_key(key: str) -> tuple[str, Region | None]:
    """Return the digest and the region in a `picture_key`. Raises `ValueError` if it is none."""
    digest, _, box = key.partition("@")
    if not box:
        return digest, None
    left, top, right, bottom = map(int, box.split(","))
    return digest, (left, top, right, bottom)


def decode(content: bytes, at_least: int, region: Region | None = None) -> Image.Image:
    """Decode the first frame, or a region of it, as upright 8-bit sRGB on white.

    It may be scaled down, but not below `at_least` pixels a side.
    """
    image = _open(content)
    try:
        if region is None:
            image.draft(None, (at_least, at_least))
        image.load()
        profile = image.info.get("icc_profile")
        _turn_upright(image)
        decoded = _in_srgb(_in_eight_bits(image), profile)
    except Exception as error:  # Decoders raise all sorts; none may end a run over thousands of files.
        raise UnreadableError(f"the {image.format} data is damaged or cut short ({error})") from error
    return decoded if region is None else _cropped(decoded, region)


def dimensions(content: bytes, region: Region | None = None) -> tuple[int, int]:
    """Return the width and height of an image or a region, without decoding it."""
    return (region[2] - region[0], region[3] - region[1]) if region else _open(content).size


def file_format(content: bytes) -> str:
    """Return which of `FORMATS` an image is in."""
    return str(_open(content).format).replace("MPO", "JPEG")


def date_taken(content: bytes) -> str:
    """Return the date at which a photo was taken, as EXIF writes it, or an empty string."""
    image = _open(content)
    try:
        return str(image.getexif().get_ifd(_EXIF_DETAILS).get(_DATE_TAKEN, "")).strip("\0 ")
    except Exception:  # A broken EXIF block holds no date.
        return ""


def _cropped(image: Image.Image, region: Region) -> Image.Image:
    left, top, right, bottom = region
    if not (0 <= left < right <= image.width and 0 <= top < bottom <= image.height):
        raise UnreadableError("its region is empty, or not within the image")
    return image.crop(region)


def _open(content: bytes) -> Image.Image:
    if not content:
        raise UnreadableError("the file is empty")
    too_large = f"larger than the limit of {config.PIXELS_PER_IMAGE // 10**6} megapixels"
    try:
        image = Image.open(io.BytesIO(content), formats=FORMATS)
    except UnidentifiedImageError as error:
        raise UnreadableError(_what_it_is(content)) from error
    except Image.DecompressionBombError as error:
        raise UnreadableError(too_large) from error
    except Exception as error:
        raise UnreadableError(f"the header is damaged or cut short ({error})") from error
    if image.width * image.height > config.PIXELS_PER_IMAGE:
        raise UnreadableError(too_large)
    return image


def _what_it_is(content: bytes) -> str:
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return f"{kind} file that the decoder refuses: it is damaged, or of an unusual kind"
    if content.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        return "not an image; an archive is only opened if it is named like one, such as .zip or .tar.gz"
    if content[128:132] == b"DICM":
        return "DICOM is not read; export it as PNG or TIFF"
    return "not an image"


def _turn_upright(image: Image.Image) -> None:
    try:
        ImageOps.exif_transpose(image, in_place=True)
    except Exception:  # A broken EXIF block is no reason to lose good pixels.
        return


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Scale a deep grey image to 8 bits.

    White is the smallest of 1 (floats only), 2⁸−1, 2¹⁰−1, 2¹²−1, 2¹⁴−1 and 2¹⁶−1 that holds every value.
    """
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    black = min(float(values.min()), 0)
    span = float(values.max()) - black
    whites = ([1] if image.mode == "F" else []) + [2**bits - 1 for bits in (8, 10, 12, 14, 16)]
    white = next((white for white in whites if span <= white), span)
    grey = Image.fromarray(np.rint((values - black) * (255 / white)).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode == "LA" else "RGB")
    transform = _transform(profile, image.mode) if profile else None
    image = transform.apply(image) if transform else image.convert("RGB")
    if alpha:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    image.info = {}  # Nothing of the original's metadata, such as where it was taken, travels on.
    return image


@lru_cache(32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None  # Browsers, too, ignore a profile that does not fit.
