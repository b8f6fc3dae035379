"""Every environment variable and every limit, each with its help text. A test keeps the manual in step."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from dmmd_dash.errors import InputError

PIXELS_PER_IMAGE = 150_000_000
"""A larger image is skipped, before it is decoded."""
BYTES_PER_FILE = 256_000_000
"""A larger file is skipped, and never sent. Exempt: archives, Parquet, Arrow; and `.npy` outside the dashboard."""
BYTES_PER_REQUEST = 300_000_000
"""A larger request is refused. The uploader stays below it."""
BYTES_PER_TABLE = 8_000_000_000
"""A table that unpacks to more is refused, and so is a large one of which 95% is gaps."""
BYTES_PER_ARCHIVE = 500_000_000_000
"""An archive that is larger, or unpacks to more, is refused."""
FILES = 2_000_000
"""A folder, archive or upload with more is refused."""
FOLDER_DEPTH = 100
"""A folder, archive or upload that is nested deeper is refused."""
ARCHIVE_DEPTH = 3
"""An archive that lies within so many others is skipped."""
TABLES_BESIDE_IMAGES = 30
"""Any more are taken for annotations, and skipped."""
ROWS = 10_000_000
"""A table with more is refused, unless it is `.npy` or in memory."""
COLUMNS = 20_000
"""A table with more is refused."""
DATASETS_PER_COMPARISON = 100
"""A comparison of more is refused."""
EXEMPLARS = 500
"""The coreset stops there, and says so."""
MODELS_PER_TABLE = 20
"""Predictions of more models are refused."""
CLASSES = 30_000
"""Predictions of more classes are refused."""
CRITICISMS = 100
"""A larger setting is refused."""
HORIZON = 1_000
"""A monitor with a longer horizon is refused."""
LEAST_BATCH = 10
"""A monitor refuses a batch with fewer distinct items."""
ALERT_ATTEMPTS = 12
"""After so many, each twice as late as the last, an alert waits for the next batch or for the owner."""
IDEMPOTENCY_DAYS = 7
"""The answer to a request with an `Idempotency-Key` is kept this long."""
PAGE_SIZE = 1_000
"""A larger `limit` in the HTTP API is refused."""
NAME_LENGTH = 200
"""A longer name is refused."""
OWN_WORDS = 500
"""A longer list of your own words is refused."""
PHRASE_LENGTH = 100
"""A longer question, or a longer phrase in that list, is refused."""
PATH_LENGTH = 1_000
"""An upload with a longer path is refused."""
CONNECTIONS = 3_000
"""Any more wait. A browser holds six. On Windows the limit is 500."""
CACHED_VIEWS = 500
"""The oldest drawn views are dropped."""
LOGIN_DAYS = 30
"""A login lasts this long."""
LOGIN_ATTEMPTS = 10
"""After this many wrong passwords, an address must wait."""
LOGIN_WINDOW_SECONDS = 600
"""A wrong password counts for this long."""
UNFINISHED_UPLOAD_DAYS = 7
"""An older unfinished upload is deleted."""
UNUSED_DOWNLOAD_DAYS = 30
"""The copy of a bucket's object is deleted once it has not been used for this long."""

Value = TypeVar("Value")


@dataclass(frozen=True)
class Variable(Generic[Value]):
    """An environment variable. Call it for its current value; an empty variable counts as unset."""

    name: str
    parse: Callable[[str], Value]
    """Raises `ValueError` with what the text must be."""
    default: Value
    help: str

    def __call__(self) -> Value:
        text = os.environ.get(self.name)
        try:
            return self.parse(text) if text else self.default
        except ValueError as error:
            raise InputError(f"{self.name} must {error}, not {text!r}.") from error


def _whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ValueError(f"be a whole number from {least} up")
        return int(text)

    return parse


def _site(text: str) -> str:
    if not re.fullmatch(r"https?://[^/?#@\s]+(/[\w.~-]+)*/*", text, re.ASCII):
        raise ValueError("look like https://dmmd.example.org")
    return text.rstrip("/")


def _roots(text: str) -> tuple[str, ...]:
    places = filter(None, re.split(f"{os.pathsep}(?!//)", text))
    return tuple(place.rstrip("/") if "://" in place else str(Path(place).expanduser().resolve()) for place in places)


data_dir = Variable(
    "DMMD_DATA_DIR",
    str,
    "",
    "The data folder. Default: the platform's user data folder, such as `~/.local/share/dmmd-dash`",
)
database_url = Variable(
    "DMMD_DATABASE_URL", str, "", "`postgresql://user:password@host/database`. Default: SQLite in the data folder"
)
password = Variable("DMMD_PASSWORD", str, "", "The owner's password. Changing it logs everyone out")
public_url = Variable(
    "DMMD_PUBLIC_URL",
    _site,
    "",
    "The address in share links. Its path is the prefix that we are served under. With `https`, the cookie is sent "
    "over HTTPS only",
)
proxies = Variable(
    "DMMD_PROXIES", _whole_number(0), 0, "How many proxies stand in front and add to `X-Forwarded-For`. Default: 0"
)
import_roots = Variable[tuple[str, ...]](
    "DMMD_IMPORT_ROOTS",
    _roots,
    (),
    "Folders on the server, or prefixes such as `s3://bucket/photos`, that the owner may import from, separated as in "
    "`PATH`. Links that lead outside are not followed",
)
weights_dir = Variable("DMMD_WEIGHTS_DIR", str, "", "Encoder weights for an offline machine")
threads = Variable(
    "DMMD_THREADS",
    lambda text: int(text) if text.isdecimal() else 0,
    0,
    "Threads per job. Default, and for anything but a number from 1 up: "
    "one per core, and two more while it looks at images",
)
scheduler = Variable(
    "DMMD_SCHEDULER", str, "", "A Dask scheduler, such as `tcp://10.0.0.5:8786`, whose workers look at the images"
)
scratch = Variable(
    "DMMD_SCRATCH",
    str,
    "",
    "A folder or bucket into which Dask's workers unpack compressed tar and Parquet. Default: the temporary folder, "
    "if all of them can write to it",
)
worker_timeout = Variable(
    "DMMD_WORKER_TIMEOUT",
    _whole_number(2),
    15,
    "Seconds of silence after which a worker's jobs go to others, or a Dask scheduler counts as lost. Default: 15",
)
cache_megabytes = Variable(
    "DMMD_CACHE_MB",
    _whole_number(0),
    8_000,
    "The size of the caches: half for vectors and p-values, half for thumbnails and drawn views. Default: 8000",
)
