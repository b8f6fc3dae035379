"""Where the package's own files are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# The wheel carries the assets inside the package; a checkout has them beside it.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
