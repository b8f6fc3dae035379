"""What such an image is, and how it comes down to 8 bits."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from dmmd_dash.data.pictures import Levels
from dmmd_dash.stats.rows import Array

_USUAL_NO_DATA = (-9999, -32768)
_BEYOND_ANY_MEASUREMENT = 1e30
_TAIL, _SAMPLE, _SLACK = 0.001, 100_000, 0.05


@dataclass(frozen=True, kw_only=True)
class Raster:
    """An image's header, and the means to read its values."""

    format: str
    size: tuple[int, int]
    read: Callable[[], Array]
    """Returns its values as (height, width) or (height, width, samples)."""
    samples: int = 1
    bytes_per_sample: int = 2
    frames: int = 1
    is_rgb: bool = False
    """Whether the first three samples are red, green and blue."""
    has_alpha: bool = False
    """Whether the last sample is opacity."""
    no_data: float | None = None
    levels: Levels | None = None
    """Black and white, if the file itself says how it is to be shown."""
    inverted: bool = False
    orientation: int = 1
    profile: bytes | None = None

    @property
    def bands(self) -> int:
        return self.samples - self.has_alpha

    def extent(self) -> Levels | None:
        """Return about its least and its greatest value, passing over a few stray ones. None if it has no data."""
        values = self.read().reshape(-1, self.samples)
        channels = self._channels(values[:: len(values) // _SAMPLE + 1])
        if not len(known := channels[~np.isnan(channels)]):
            return None
        return float(np.quantile(known, _TAIL, method="lower")), float(np.quantile(known, 1 - _TAIL, method="higher"))

    def image(self, levels: Levels | None) -> Image.Image:
        """Scale it to 8 bits, with black where there is no data. With no `levels`, its own values set them."""
        black, white = self.levels or levels or round_levels(self.extent() or (0, 1), beside_eight_bits=True)
        values = self.read().reshape(*self.size[::-1], self.samples)
        channels = self._channels(values)
        channels -= white if self.inverted else black
        channels *= (-255 if self.inverted else 255) / (white - black)
        shown = np.rint(np.nan_to_num(channels.clip(0, 255, out=channels), copy=False), out=channels).astype(np.uint8)
        image = Image.fromarray(shown[..., 0] if self.bands == 1 else shown)
        if self.has_alpha:
            opacity = np.nan_to_num(values[..., -1].astype(np.float32))
            image.putalpha(Image.fromarray((opacity.clip(0) * (255 / (opacity.max() or 1))).astype(np.uint8)))
        image.getexif()[0x0112] = self.orientation
        return image

    def _channels(self, values: Array) -> Array:
        """Return grey, or red, green and blue, with NaN for no data. Other bands are averaged, so that all count."""
        bands = values[..., : 3 if self.is_rgb else self.bands]
        bands = bands.astype(np.float32) if bands.dtype == np.float16 else bands
        is_known = (bands >= -_BEYOND_ANY_MEASUREMENT) & (bands <= _BEYOND_ANY_MEASUREMENT)
        is_known &= ~np.isin(bands, _USUAL_NO_DATA if self.no_data is None else self.no_data)
        if self.is_rgb or self.bands in (1, 3):
            return np.where(is_known, bands, np.float32("nan")).astype(np.float32, copy=False)
        groups = np.array_split(np.arange(self.bands), 3) if self.bands > 2 else [[0], [1], [1]]
        means = [np.ma.array(bands[..., own], mask=~is_known[..., own]).mean(-1, np.float64) for own in groups]
        return np.stack([mean.filled(np.nan) for mean in means], axis=-1, dtype=np.float32)


def round_levels(extent: Levels, *, beside_eight_bits: bool) -> Levels:
    """Widen values to round ones, so that like comparisons choose alike and share their cached vectors.

    Beside 8-bit images, white must be what the camera meant by it: 1, 255, 1,023, 4,095, 16,383 or 65,535.

    >>> round_levels((3, 4400), beside_eight_bits=False), round_levels((3, 4400), beside_eight_bits=True)
    ((0.0, 8191.0), (0.0, 16383.0))
    >>> round_levels((281.5, 299), beside_eight_bits=False)
    (280.0, 300.0)
    """
    low, high = extent
    is_from_zero = low >= -_SLACK * high and (beside_eight_bits or low <= high / 2)
    if high > low and not is_from_zero:
        step = 2.0 ** math.floor(math.log2(high - low) - 3)
        return math.floor(low / step) * step, math.ceil(high / step) * step
    bits = math.ceil(math.log2(high / (1 + _SLACK))) if high > 0 else 0
    if beside_eight_bits:
        bits = max(8, bits + bits % 2) if bits > 0 else 0
    return 0.0, 2.0**bits - (bits >= 8)
