"""An encoder from a user's own ONNX file."""

import hashlib
from pathlib import Path

import numpy as np

from dmmd_dash.encoders.base import NETWORK_SIZES, Encoder
from dmmd_dash.encoders.runtime import normalised, open_session
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array, slices


def own_model(path: Path, size: int | None = None) -> Encoder:
    """Load an ONNX file as an encoder.

    The model takes ImageNet-normalised (n, 3, size, size) float32 images; its first output is the vector. `size`
    is for one that takes any.
    """
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        session = open_session(str(path))
    except Exception as error:  # ONNX Runtime's errors share no other base class.
        raise InputError(f"{path} is not a model that ONNX Runtime can load: {error}") from error
    inputs = session.get_inputs()
    shape = [side if isinstance(side, int) else None for side in inputs[0].shape]
    fits = len(inputs) == 1 and inputs[0].type == "tensor(float)" and len(shape) == 4
    if not fits or shape[1] not in (3, None) or shape[2] != shape[3]:
        found = ", ".join(f"{model_input.type} {model_input.shape}" for model_input in inputs)
        raise InputError(f"{path} must take one float32 input of shape (batch, 3, size, size), not {found}.")

    def embed(pixels: Array) -> Array:
        batch = shape[0] or len(pixels)
        images = normalised(np.pad(pixels, [(0, -len(pixels) % batch), (0, 0), (0, 0), (0, 0)]))
        try:
            outputs = [session.run(None, {inputs[0].name: images[part]})[0] for part in slices(len(images), batch)]
        except Exception as error:
            raise InputError(f"{path} failed on images of shape {images.shape}: {error}") from error
        vectors = np.concatenate([_vectors(output, batch, path) for output in outputs])
        return vectors[: len(pixels)].astype(np.float32)

    if size and shape[2] not in (None, size):
        raise InputError(f"{path} takes only images of {shape[2]} pixels a side, not {size}.")
    sizes = (fixed,) if (fixed := shape[2] or size) else NETWORK_SIZES
    place = f"{path.absolute()}:{size}" if size else str(path.absolute())
    return Encoder(path.name, path.name, "your own model", _fingerprint(path), sizes, lambda size: embed, place=place)


def _vectors(output: Array, batch: int, path: Path) -> Array:
    """Average square feature maps over space, whichever side their channels are on, and (n, tokens, d) over tokens."""
    given = output.shape
    if batch == 1 and given[:1] != (1,):  # The model has squeezed its batch away.
        output = output[None]
    if output.ndim == 4 and output.shape[2] != output.shape[3] and output.shape[1] == output.shape[2]:
        output = np.moveaxis(output, 3, 1)
    if output.ndim == 4 and output.shape[2] == output.shape[3]:
        output = output.mean(axis=(2, 3))
    elif output.ndim == 3:
        output = output[..., 0] if output.shape[2] == 1 else output.mean(axis=1)
    if output.ndim != 2 or len(output) != batch or output.shape[1] < 2:
        raise InputError(f"{path} must give a vector, tokens or a square feature map for each image, not {given}.")
    return output


def _fingerprint(path: Path) -> str:
    """Hash the model's file, and any weights that are kept beside it, as PyTorch exports them."""
    import onnx

    tensors = onnx.load(path, load_external_data=False).graph.initializer
    external_files = {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}
    digest = hashlib.sha256()
    for name in [path.name, *sorted(external_files)]:
        with (path.parent / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
