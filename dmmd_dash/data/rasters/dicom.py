"""DICOM images, as a viewer shows them. Nothing but the pixels is ever taken from the file."""

import io
import warnings
from functools import cache
from typing import Any

import numpy as np

from dmmd_dash.data.pictures import Levels
from dmmd_dash.data.rasters.raster import Raster
from dmmd_dash.errors import UnreadableError, missing_extra
from dmmd_dash.stats.rows import Array

_DEEP_JPEG = "1.2.840.10008.1.2.4.51"
"""Pillow offers to decode this syntax, but cannot at 12 bits."""

warnings.filterwarnings("ignore", module="pydicom")  # Few real files are quite by the standard.


def is_dicom(content: bytes) -> bool:
    """Old files lack the preamble, and start with the first elements of group 8."""
    return content[128:132] == b"DICM" or content[:4] in (
        b"\x08\0\0\0",
        b"\x08\0\x05\0",
        b"\x08\0\x08\0",
        b"\x08\0\x16\0",
    )


def open_dicom(content: bytes) -> Raster:
    import pydicom
    from pydicom.pixels.processing import apply_color_lut, apply_modality_lut

    scan = pydicom.dcmread(io.BytesIO(content), force=True)
    if "Rows" not in scan or not any(f"{kind}PixelData" in scan for kind in ("", "Float", "DoubleFloat")):
        raise UnreadableError("a DICOM file that holds no image")
    scan.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)
    _raise_first_frames_settings(scan)
    if scan.get("RescaleSlope") is None or scan.get("RescaleIntercept") is None:
        scan.pop("RescaleSlope", None)  # pydicom would multiply by an empty one.
    kind = scan.get("PhotometricInterpretation", "MONOCHROME2")
    is_grey = kind.startswith("MONOCHROME")

    @cache
    def read() -> Array:
        stored = _first_frame(scan)
        if kind == "PALETTE COLOR":
            colours = apply_color_lut(stored, scan)[..., :3]
            return colours / np.float32(np.iinfo(colours.dtype).max)
        if not is_grey:
            return stored
        values = apply_modality_lut(stored, scan)
        values = _looked_up(values, scan) if scan.get("VOILUTSequence") else values
        return np.where(stored == scan.get("PixelPaddingValue"), np.float32("nan"), values)

    return Raster(
        format="DICOM",
        size=(scan.Columns, scan.Rows),
        read=read,
        samples=1 if is_grey else 3,
        frames=int(scan.get("NumberOfFrames") or 1),
        is_rgb=not is_grey,
        levels=(0, 1) if kind == "PALETTE COLOR" else _window(scan),
        inverted=kind == "MONOCHROME1",
    )


def _looked_up(values: Array, scan: Any) -> Array:
    """Apply the VOI table. pydicom counts in the type of its entries, and so wraps around in a long one of 8 bits."""
    from pydicom.pixels.processing import apply_voi

    descriptor = scan.VOILUTSequence[0].LUTDescriptor
    descriptor[2] = max(descriptor[2], 16)
    return apply_voi(values.astype(np.int32), scan)


def _first_frame(scan: Any) -> Array:
    from pydicom.pixels.decoders.base import get_decoder
    from pydicom.pixels.utils import pixel_array

    try:
        return pixel_array(scan, index=0)
    except RuntimeError as error:
        syntax = scan.file_meta.TransferSyntaxUID
        decoder = get_decoder(syntax)
        if not decoder.is_available or (syntax == _DEEP_JPEG and "gdcm" not in decoder.available_plugins):
            raise UnreadableError(missing_extra(f"DICOM that is compressed as {syntax.name}", "dicom")) from error
        raise


def _raise_first_frames_settings(scan: Any) -> None:
    """Put the rescale and window of an enhanced file where an ordinary one has them."""
    for groups in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in (scan.get(groups) or [])[:1]:
            for name in ("PixelValueTransformationSequence", "FrameVOILUTSequence"):
                for settings in (group.get(name) or [])[:1]:
                    scan.update(settings)


def _window(scan: Any) -> Levels | None:
    """Return the values between which the file asks to be shown, if it does (PS3.3 C.11.2.1.2)."""
    if tables := scan.get("VOILUTSequence"):
        return 0, 2 ** tables[0].LUTDescriptor[2] - 1
    centre, width = (scan.get(name) for name in ("WindowCenter", "WindowWidth"))
    if centre not in (None, "") and width not in (None, ""):
        centre, width = (float(np.ravel(values)[0]) for values in (centre, width))
        if scan.get("VOILUTFunction") in ("LINEAR_EXACT", "SIGMOID") and width > 0:
            return centre - width / 2, centre + width / 2
        if width > 1:
            return centre - width / 2, centre + width / 2 - 1
    is_rescaled = scan.get("RescaleSlope") not in (None, 1) or scan.get("RescaleIntercept")
    is_plain = scan.BitsAllocated == 8 and not scan.get("PixelRepresentation") and not is_rescaled
    return (0, 2 ** (scan.get("BitsStored") or 8) - 1) if is_plain else None
