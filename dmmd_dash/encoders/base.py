"""What an encoder is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from dmmd_dash.encoders.weights import Weights
from dmmd_dash.progress import Progress
from dmmd_dash.stats.rows import Array

Embed = Callable[[Array], Array]
"""(n, size, size, 3) uint8 pixels to (n, d) float32 vectors. Several threads call it at once."""
Precision = Literal["int8", "full"]

# Multiples of 14, DINOv2's patch. There are few, so that comparisons of like images share cached vectors.
NETWORK_SIZES = (112, 168, 224)


@dataclass(frozen=True)
class Encoder:
    name: str
    title: str
    hint: str
    revision: str
    """Changes whenever the vectors would."""
    sizes: tuple[int, ...]
    """The input sizes on offer, smallest first."""
    load: Callable[[int], Embed]
    """Gets ready for one input size, which may mean a download."""
    weights: tuple[Weights, ...] = ()
    load_int8: Callable[[int], Embed] | None = None
    """The same in 8-bit integers, if that is quicker and nearly as good."""
    least_size: int = 0
    """Below this it sees much less, however small the images are. Only "fast" goes there."""
    place: str = ""
    """For one that is not built in, what `find_encoder` finds it by."""

    def needs_download(self) -> bool:
        return any(file.needs_download() for file in self.weights)

    def fetch(self, progress: Progress) -> None:
        """Download what is not here yet."""
        for file in self.weights:
            file.fetch(progress)


@dataclass(frozen=True)
class Encoding:
    """All that decides an image's vector."""

    encoder: str
    revision: str
    input_size: int
    decoder_version: int
    precision: Precision = "full"

    @property
    def model(self) -> str:
        """The encoder and its revision. A user's own file may be renamed, and is known by its content alone."""
        return f"{'onnx' if self.encoder.lower().endswith('.onnx') else self.encoder}/{self.revision}"

    @property
    def cache_key(self) -> str:
        return f"{self.model}/{self.input_size}/{self.decoder_version}" + "/int8" * (self.precision == "int8")
