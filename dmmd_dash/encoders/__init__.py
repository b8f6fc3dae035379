"""Images become vectors. To add an encoder, write its module and name it in `BUILT_IN`."""

from pathlib import Path

from dmmd_dash.encoders.base import Encoder
from dmmd_dash.encoders.dinov2 import DINOV2
from dmmd_dash.encoders.own_model import own_model
from dmmd_dash.encoders.pixels import PIXELS
from dmmd_dash.encoders.resnet18 import RESNET18
from dmmd_dash.errors import InputError

__all__ = ["BUILT_IN", "Encoder", "find_encoder"]

BUILT_IN = {encoder.name: encoder for encoder in (RESNET18, DINOV2, PIXELS)}


def find_encoder(name: str) -> Encoder:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name.lower().endswith(".onnx"):
        return own_model(Path(name))
    raise InputError(f"There is no encoder {name!r}. Choose one of {', '.join(BUILT_IN)}, or give an .onnx file.")
