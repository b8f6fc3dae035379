"""Images become vectors. To add an encoder, write its module and name it in `_MODULES`."""

import os
import re
from importlib import import_module
from pathlib import Path

from dmmd_dash.encoders.base import Encoder
from dmmd_dash.encoders.own_model import own_model
from dmmd_dash.errors import InputError

__all__ = ["BUILT_IN", "Encoder", "find_encoder"]

# Both libraries send telemetry unless these are set before they load, and nothing may leave the machine.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

_MODULES = ("resnet18", "dinov2", "siglip", "pixels")
BUILT_IN: dict[str, Encoder] = {name: import_module(f".{name}", __package__).ENCODER for name in _MODULES}


def find_encoder(name: str) -> Encoder:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if own := re.fullmatch(r"(.*\.onnx)(?::([1-9]\d{0,3}))?", name, re.IGNORECASE | re.DOTALL):
        return own_model(Path(own[1]), int(own[2]) if own[2] else None)
    raise InputError(f"There is no encoder {name!r}. Choose one of {', '.join(BUILT_IN)}, or give an .onnx file.")
