"""An encoder that is ready to run, here or on a worker of a cluster."""

import threading
from functools import lru_cache

from dmmd_dash.encoders import find_encoder
from dmmd_dash.encoders.base import Embed, Encoder, Encoding
from dmmd_dash.errors import InputError
from dmmd_dash.stats.rows import Array

_finding = threading.Lock()


class Network:
    """An `Embed` that loads on first use. It is pickled as its name, and each worker loads its own, once."""

    def __init__(self, encoder: Encoder, encoding: Encoding, loaded: Embed | None = None) -> None:
        self.encoder, self.encoding, self._lock = encoder, encoding, threading.Lock()
        self._embed = loaded

    def __call__(self, pixels: Array) -> Array:
        with self._lock:
            if self._embed is None:
                load = self.encoder.load_int8 if self.encoding.precision == "int8" else self.encoder.load
                assert load, "this encoder has no such precision"
                self._embed = load(self.encoding.input_size)
        return self._embed(pixels)

    def __reduce__(self) -> tuple[object, ...]:
        return _on_worker, (self.encoder.place or self.encoder.name, self.encoding)


def _on_worker(name: str, encoding: Encoding) -> Network:
    with _finding:
        return _found(name, encoding)


@lru_cache(2)
def _found(name: str, encoding: Encoding) -> Network:
    if (encoder := find_encoder(name)).revision != encoding.revision:
        raise InputError(f"Its {name} is another model than this comparison's.")
    return Network(encoder, encoding)
