"""The one image decoder, behind vectors and thumbnails alike."""

import io
import re
import warnings
from functools import lru_cache

import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin, UnidentifiedImageError

from dmmd_dash import config
from dmmd_dash.data.pictures import Levels, Region
from dmmd_dash.data.rasters import tiff
from dmmd_dash.data.rasters.deep import open_deep
from dmmd_dash.data.rasters.dicom import is_dicom, open_dicom
from dmmd_dash.data.rasters.raster import Raster
from dmmd_dash.errors import UnreadableError

DECODER_VERSION = 1
"""Part of the key of every cached vector and thumbnail: raise it when any file would decode differently."""

FORMATS = (
    *("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF", "DICOM", "JPEG2000", "PPM", "PSD", "QOI", "FITS"),
    *("DDS", "ICO", "ICNS", "CUR", "DIB", "PCX", "DCX", "SGI", "SUN", "XBM", "XPM", "BLP", "FTEX", "GBR", "MCIDAS"),
    *("MSP", "PIXAR", "XVTHUMB", "IM", "IMT", "PCD", "SPIDER", "TGA"),
)
"""New ones go last, since cached properties go by position. EPS and WMF are programs, and stay out."""
_OF_PILLOW = tuple(name for name in FORMATS if name != "DICOM")
_JPEG_END = b"\xff\xd9"
_ON_ITS_SIDE = (5, 6, 7, 8)
_SIGNATURES = {
    "a JPEG": rb"\xff\xd8\xff",
    "a PNG": rb"\x89PNG",
    "a TIFF": rb"II[*+]\0|MM\0[*+]",
    "an AVIF": rb"....ftypavi",
    "a HEIC": rb"....ftyp(hei|mif1)",
}
_EXIF_DETAILS, _DATE_TAKEN = 0x8769, 0x9003

pillow_heif.register_heif_opener()
# Editors keep their history in a text chunk. Pillow's limit on all such chunks together still holds.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY

# Our own limit is checked before any pixel is read, and is below the one at which Pillow refuses.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def decode(content: bytes, at_least: int, region: Region | None = None, levels: Levels | None = None) -> Image.Image:
    """Decode the first frame, or a region of it, as upright 8-bit sRGB on white.

    It may be scaled down, but not below `at_least` pixels a side. `levels` are for a deep image.
    """
    if region is None:
        return _decoded(content, at_least, levels)
    image, (left, top, right, bottom) = _decoded_for_crops(content, None, levels), region
    if not (0 <= left < right <= image.width and 0 <= top < bottom <= image.height):
        raise UnreadableError("its region is empty, or not within the image")
    return image.crop(region)


def raster_of(content: bytes) -> Raster | None:
    """Return None for an image of ordinary 8-bit colours."""
    if re.match(_SIGNATURES["a JPEG"], content):  # The commonest case, and so not even opened.
        return None
    return opened if isinstance(opened := _open(content), Raster) else None


def dimensions(content: bytes, region: Region | None = None) -> tuple[int, int]:
    """Return the width and height of an upright image or a region, without decoding it."""
    return format_and_size(content, region)[1]


def format_and_size(content: bytes, region: Region | None = None) -> tuple[str, tuple[int, int]]:
    """Return the `file_format` and the `dimensions`, from one reading of the header."""
    opened, orientation = _open(content), 1
    if isinstance(opened, Raster):
        orientation = opened.orientation
    elif "exif" in opened.info:  # Pillow turns the size of a TIFF itself.
        orientation = _orientation(opened)
    size = opened.size[::-1] if orientation in _ON_ITS_SIDE else opened.size
    return _format(opened), (region[2] - region[0], region[3] - region[1]) if region else size


def file_format(content: bytes) -> str:
    """Return which of `FORMATS` an image is in."""
    return _format(_open(content))


def may_decode_smaller(content: bytes, decoded: Image.Image, at_least: int) -> bool:
    """Tell whether `decode` may give less than it did, if asked for `at_least`: a halved JPEG, or a HEIC's preview."""
    return (kind := file_format(content)) == "HEIF" or (kind == "JPEG" and min(decoded.size) >= 2 * at_least)


def date_taken(content: bytes) -> str:
    """Return the date at which a photo was taken, as EXIF writes it, or an empty string."""
    try:
        return str(_open_with_pillow(content).getexif().get_ifd(_EXIF_DETAILS).get(_DATE_TAKEN, "")).strip("\0 ")
    except Exception:  # A broken EXIF block holds no date.
        return ""


def _format(opened: Image.Image | Raster) -> str:
    return str(opened.format).replace("MPO", "JPEG")


def _decoded(content: bytes, at_least: int | None, levels: Levels | None) -> Image.Image:
    opened = _open(content)
    try:
        if isinstance(opened, Raster):
            image, profile = opened.image(levels), opened.profile
        else:
            if at_least:
                opened.draft(None, (at_least, at_least))
            opened.load()
            image, profile = opened, opened.info.get("icc_profile")
        _turn_upright(image)
        return _in_srgb(image, profile)
    except UnreadableError:
        raise
    except Exception as error:  # Decoders raise all sorts; none may end a run over thousands of files.
        if opened.format == "JPEG" and not content.endswith(_JPEG_END):
            # If nothing but its end marker is missing, then what is put before that changes no pixel.
            one, other = (_decoded(content + junk + _JPEG_END, None, levels) for junk in (b"", bytes(range(255))))
            if one == other:
                return one
        raise UnreadableError(f"the {opened.format} data is damaged or cut short ({error})") from error


_decoded_for_crops = lru_cache(4)(_decoded)
"""The boxes of one image come one after another."""


def _open(content: bytes) -> Image.Image | Raster:
    if not content:
        raise UnreadableError("the file is empty")
    too_large = f"larger than the limit of {config.PIXELS_PER_IMAGE // 10**6} megapixels"
    try:
        opened = _header(content)
    except UnreadableError:
        raise
    except UnidentifiedImageError as error:
        raise UnreadableError(_what_it_is(content)) from error
    except Image.DecompressionBombError as error:
        raise UnreadableError(too_large) from error
    except Exception as error:
        raise UnreadableError(f"the header is damaged or cut short ({error})") from error
    weight = max(1, opened.samples * opened.bytes_per_sample / 4) if isinstance(opened, Raster) else 1
    if opened.size[0] * opened.size[1] * weight > config.PIXELS_PER_IMAGE:
        raise UnreadableError(too_large + ", counting each four bytes of its bands as a pixel" * (weight > 1))
    return opened


def _header(content: bytes) -> Image.Image | Raster:
    if is_dicom(content):
        return open_dicom(content)
    if content.startswith(tiff.SIGNATURES) and (raster := tiff.open_tiff(content)):
        return raster
    image = _open_with_pillow(content)
    return open_deep(image, content, _orientation(image) if "exif" in image.info else 1) or image


def _open_with_pillow(content: bytes) -> Image.Image:
    return Image.open(io.BytesIO(content), formats=_OF_PILLOW)


def _what_it_is(content: bytes) -> str:
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return f"{kind} file that the decoder refuses: it is damaged, or of an unusual kind"
    if content.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        return "not an image; an archive is only opened if it is named like one, such as .zip or .tar.gz"
    return "not an image"


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # A broken EXIF block is no reason to lose good pixels.
        return 1


def _turn_upright(image: Image.Image) -> None:
    try:
        ImageOps.exif_transpose(image, in_place=True)
    except Exception:  # A broken EXIF block is no reason to lose good pixels.
        return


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
