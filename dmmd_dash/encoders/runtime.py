"""Building and running ONNX graphs. The libraries load on first use, since cached vectors need neither."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dmmd_dash.encoders.base import Embed
from dmmd_dash.stats.rows import Array

_ACCELERATORS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")
"""These come only with a package that the user chose. Core ML comes with every Mac, and has never been checked."""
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

    def compiled(self, output: str, *shape: int, dtype: type = np.float32) -> Callable[[Array], Array]:
        """Finish the graph at `output`, and return a function that runs it on a batch of arrays of `shape`."""
        from onnx import TensorProto, helper

        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._model.graph.input.append(helper.make_tensor_value_info(self.input, element, ["batch", *shape]))
        self._model.graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        content = self._model.SerializeToString()
        del self._model
        session = open_session(content)
        return lambda batch: session.run(None, {self.input: batch})[0]

    def embedder(self, output: str, size: int) -> Embed:
        """Finish a graph that takes ImageNet-normalised images of `size` × `size` pixels."""
        run = self.compiled(output, 3, size, size)
        return lambda pixels: run(normalised(pixels))


def open_session(model: bytes | str) -> Any:
    """Open a single-threaded ONNX Runtime session on a serialised model or the path of one."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Each core decodes and embeds batches of its own, so that neither step waits for the other.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    providers = preferred_providers(onnxruntime.get_available_providers())
    if "CUDAExecutionProvider" in providers:
        onnxruntime.preload_dlls()  # Finds the CUDA libraries that pip installed.
    return onnxruntime.InferenceSession(model, options, providers=providers)


def has_accelerator() -> bool:
    """Tell whether networks run on a GPU, which would hand our 8-bit layers back to the CPU."""
    import onnxruntime

    return len(preferred_providers(onnxruntime.get_available_providers())) > 1


def preferred_providers(available: list[str]) -> list[str]:
    """List the execution providers to try: local accelerators, then the CPU. Never one that sends images elsewhere."""
    return [name for name in _ACCELERATORS if name in available] + ["CPUExecutionProvider"]


def normalised(pixels: Array) -> Array:
    """Turn (n, size, size, 3) uint8 pixels into (n, 3, size, size) float32, normalised as ImageNet networks expect."""
    channels_first = np.ascontiguousarray(pixels.transpose(0, 3, 1, 2))
    return (channels_first / np.float32(255) - IMAGENET_MEAN) / IMAGENET_DEVIATION
