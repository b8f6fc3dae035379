"""Pretrained weights, from their publisher or from a local folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from safetensors.numpy import load

from dmmd_dash import config
from dmmd_dash.errors import WeightsError
from dmmd_dash.stats.rows import Array

_FILE = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    """A safetensors file on Hugging Face, pinned by its revision and checksum."""

    name: str
    repository: str
    revision: str
    sha256: str

    def load(self) -> dict[str, Array]:
        """Return the tensors by name, from `DMMD_WEIGHTS_DIR` if it is set and otherwise from the hub.

        Raises `WeightsError` if the file cannot be had, or fails its checksum.
        """
        folder = config.weights_dir()
        path = Path(folder, self.name, _FILE) if folder else self._download()
        if not path.is_file():
            raise WeightsError(f"There is no {path}. Save {self._address} there, or choose the pixels encoder.")
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise WeightsError(f"{path} is damaged or is another model. Replace it with {self._address}.")
        return load(content)

    @property
    def _address(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{_FILE}"

    def _download(self) -> Path:
        from huggingface_hub import constants, hf_hub_download

        constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller's program may have imported it before we set that.
        try:
            return Path(hf_hub_download(self.repository, _FILE, revision=self.revision))
        except Exception as error:  # The hub's client passes on the errors of several HTTP libraries.
            raise WeightsError(
                f"The {self.name} weights could not be downloaded from huggingface.co ({_first_cause(error)}). Mend "
                "that, or choose the pixels encoder, which needs no download. On an offline machine, save "
                f"{self._address} as {self.name}/{_FILE} in a folder, and set DMMD_WEIGHTS_DIR to that folder."
            ) from error


def _first_cause(error: BaseException) -> str:
    """The hub's client says “check your connection”, whatever went wrong beneath it."""
    while error.__cause__:
        error = error.__cause__
    return " ".join(str(error).split())[:200] or type(error).__name__
