"""Pretrained weights, from their publisher or from a local folder."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from safetensors import safe_open
from tqdm import tqdm

from dmmd_dash import config
from dmmd_dash.errors import WeightsError
from dmmd_dash.progress import Progress, silent
from dmmd_dash.stats.rows import Array


@dataclass(frozen=True)
class Weights:
    """A model's file on Hugging Face, pinned by its revision and checksum."""

    name: str
    repository: str
    revision: str
    sha256: str
    file: str = "model.safetensors"
    instead: str = "choose the pixels encoder, which needs no download"
    """What the user can do without it."""

    def load(self) -> Mapping[str, Array]:
        """Return the tensors by name."""
        return _Tensors(self.checked())

    def checked(self) -> Path:
        """Fetch the file, and raise `WeightsError` if it fails its checksum."""
        stat = (path := self.fetch()).stat()
        if _checksum(path, stat.st_size, stat.st_mtime_ns) != self.sha256:
            raise WeightsError(f"{path} is damaged or is another model. Replace it with {self._address}.")
        return path

    def fetch(self, progress: Progress = silent) -> Path:
        """Find the file in `DMMD_WEIGHTS_DIR` if that is set, and otherwise on the hub; or raise `WeightsError`."""
        folder = config.weights_dir()
        path = Path(folder, self.name, self.file) if folder else self._download(progress)
        if not path.is_file():
            raise WeightsError(f"There is no {path}. Save {self._address} there, or {self.instead}.")
        return path

    def needs_download(self) -> bool:
        from huggingface_hub import try_to_load_from_cache

        return not (config.weights_dir() or try_to_load_from_cache(self.repository, self.file, revision=self.revision))

    def is_here(self) -> bool:
        folder = config.weights_dir()
        return Path(folder, self.name, self.file).is_file() if folder else not self.needs_download()

    @property
    def _address(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{self.file}"

    def _download(self, progress: Progress = silent) -> Path:
        from huggingface_hub import constants, hf_hub_download

        constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller's program may have imported it before we set that.
        bar = _reporting_bar(f"Downloading {self.name}", progress)
        try:
            return Path(hf_hub_download(self.repository, self.file, revision=self.revision, tqdm_class=bar))
        except Exception as error:  # The hub's client passes on the errors of several HTTP libraries.
            raise WeightsError(
                f"The {self.name} weights could not be downloaded from huggingface.co ({_first_cause(error)}). Mend "
                f"that, or {self.instead}. On an offline machine, save {self._address} as {self.name}/{self.file} "
                "in a folder, and set DMMD_WEIGHTS_DIR to that folder."
            ) from error


class _Tensors(Mapping[str, Array]):
    """Opens the file for each tensor, so that the pages of a large one do not pile up in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __getitem__(self, name: str) -> Array:
        with safe_open(self._path, "numpy") as file:
            return file.get_tensor(name)

    def __iter__(self) -> Iterator[str]:
        with safe_open(self._path, "numpy") as file:
            return iter(file.keys())

    def __len__(self) -> int:
        return sum(1 for _ in self)


@cache
def _checksum(path: Path, size: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _reporting_bar(stage: str, progress: Progress) -> type:
    """The hub's client tells of its progress only to a tqdm."""

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), disable=False, leave=False)

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            if self.total and self.n:
                progress(f"{stage} ({self.total / 1e6:,.0f} MB)", self.n, self.total)

        # With these, a Xet download makes no second bar.
        def update_transfer(self, _: object, **__: object) -> None:
            pass

        set_transfer_postfix_str = update_transfer

    return Bar


def _first_cause(error: BaseException) -> str:
    """The hub's client says “check your connection”, whatever went wrong beneath it."""
    while error.__cause__:
        error = error.__cause__
    return " ".join(str(error).split())[:200] or type(error).__name__
