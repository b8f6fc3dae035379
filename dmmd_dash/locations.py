"""Where the package's own files are, and the user's data."""

import os
from pathlib import Path

from platformdirs import user_data_path

from dmmd_dash import config

_PACKAGE = Path(__file__).parent
# The wheel carries the assets inside the package; a checkout has them beside it.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
PORT = 8050
DOWNLOADS = "cache/downloads"
"""Within the data folder."""

Folder = str | os.PathLike[str] | None
"""A data folder, or None for the usual one."""


def data_folder(given: Folder) -> Path:
    chosen = given or config.data_dir() or user_data_path("dmmd-dash", appauthor=False)
    return Path(chosen).expanduser().resolve()
