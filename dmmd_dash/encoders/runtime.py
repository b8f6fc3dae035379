"""Building and running ONNX graphs. The libraries load on first use, since cached vectors need neither."""

from typing import Any

import numpy as np

from dmmd_dash.encoders.base import Embed
from dmmd_dash.stats.rows import Array

_ACCELERATORS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")
"""These come only with a package that the user chose. Core ML comes with every Mac, and has never been checked."""
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


class Graph:
    """Builds an ONNX graph node by node. Values are referred to by name; arrays become constants."""

    input = "images"

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Append a node, and return the name of its output."""
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
            names.append(value if isinstance(value, str) else self._constants[-1].name)
        output = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def embedder(self, output: str, size: int) -> Embed:
        """Finish the graph at `output`, and return a function that runs it on images of `size` × `size` pixels."""
        from onnx import TensorProto, helper

        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(self.input, TensorProto.FLOAT, ["batch", 3, size, size])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
        session = open_session(model.SerializeToString())
        return lambda pixels: session.run(None, {self.input: normalised(pixels)})[0]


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


def preferred_providers(available: list[str]) -> list[str]:
    """List the execution providers to try: local accelerators, then the CPU. Never one that sends images elsewhere."""
    return [name for name in _ACCELERATORS if name in available] + ["CPUExecutionProvider"]


def normalised(pixels: Array) -> Array:
    """Turn (n, size, size, 3) uint8 pixels into (n, 3, size, size) float32, normalised as ImageNet networks expect."""
    channels_first = np.ascontiguousarray(pixels.transpose(0, 3, 1, 2))
    return (channels_first / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
