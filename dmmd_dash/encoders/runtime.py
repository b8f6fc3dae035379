"""Building and running ONNX graphs. The libraries load on first use, since cached vectors need neither."""

import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from typing import Any

import numpy as np

from dmmd_dash.encoders.base import Embed
from dmmd_dash.stats.rows import Array

_ACCELERATORS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")
"""These come only with a package that the user chose. Core ML comes with every Mac, and has never been checked."""
_OPTIONS = {"CUDAExecutionProvider": {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}}
"""TF32 keeps three digits, and a GPU's vectors share the cache with the processor's."""
_starting = threading.Lock()
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


class Graph:
    """Builds an ONNX graph node by node. Values are referred to by name; arrays become constants."""

    input = "input"

    def __init__(self) -> None:
        from onnx import ModelProto, helper

        # It is filled in place, since each copy of a large network would take as much memory again.
        domains = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        self._model = ModelProto(ir_version=9, opset_import=domains)
        self._model.graph.name = "encoder"

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Append a node, and return the name of its output."""
        from onnx import helper, numpy_helper

        graph, names = self._model.graph, []
        for value in inputs:
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(value, f"constant{len(graph.initializer)}"))
            names.append(value if isinstance(value, str) else graph.initializer[-1].name)
        graph.node.append(helper.make_node(operator, names, [output := f"value{len(graph.node)}"], **attributes))
        return output

    def serialised(self, output: str, *shape: int, dtype: type = np.float32) -> bytes:
        """Finish the graph at `output`, for a batch of arrays of `shape`."""
        from onnx import TensorProto, helper

        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._model.graph.input.append(helper.make_tensor_value_info(self.input, element, ["batch", *shape]))
        self._model.graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        content = self._model.SerializeToString()
        del self._model
        return content

    def compiled(self, output: str, *shape: int, dtype: type = np.float32) -> Callable[[Array], Array]:
        """Finish the graph likewise, and return a function that runs it."""
        session = open_session(self.serialised(output, *shape, dtype=dtype))
        return lambda batch: session.run(None, {self.input: batch})[0]

    def embedder(self, output: str, size: int) -> Embed:
        """Finish a graph that takes ImageNet-normalised images of `size` × `size` pixels."""
        run = self.compiled(output, 3, size, size)
        return lambda pixels: run(normalised(pixels))


def open_session(model: bytes | str) -> Any:
    """Open a single-threaded ONNX Runtime session on a serialised model or the path of one."""
    return _session(model, working_providers())


def _session(model: bytes | str, providers: list[str]) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Each thread decodes and embeds batches of its own, so that neither step waits for the other.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, [(name, _OPTIONS.get(name, {})) for name in providers])


def has_accelerator() -> bool:
    """Tell whether networks run on a GPU, which would hand our 8-bit layers back to the CPU."""
    return len(working_providers()) > 1


@cache
def working_providers() -> list[str]:
    """List the preferred providers that do start. A GPU's package may be there without its libraries or its card."""
    import onnxruntime

    if len(offered := preferred_providers(onnxruntime.get_available_providers())) == 1:
        return offered
    graph = Graph()
    trial = graph.serialised(graph.add("Relu", graph.input), 1)
    with _starting, redirect_stdout(sys.stderr):  # It prints what is missing, which must not get into a result.
        if "CUDAExecutionProvider" in offered:
            onnxruntime.preload_dlls()  # Finds the CUDA libraries that pip installed.
        return _session(trial, offered).get_providers()


def preferred_providers(available: list[str]) -> list[str]:
    """List the execution providers to try: local accelerators, then the CPU. Never one that sends images elsewhere."""
    return [name for name in _ACCELERATORS if name in available] + ["CPUExecutionProvider"]


def normalised(pixels: Array) -> Array:
    """Turn (n, size, size, 3) uint8 pixels into (n, 3, size, size) float32, normalised as ImageNet networks expect."""
    channels_first = np.ascontiguousarray(pixels.transpose(0, 3, 1, 2))
    return (channels_first / np.float32(255) - IMAGENET_MEAN) / IMAGENET_DEVIATION
