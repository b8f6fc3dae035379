"""Making sure that a data folder and a catalogue are ours, of a version that we know, and belong together."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import insert, select
from sqlalchemy.exc import DatabaseError, OperationalError

from dmmd_dash.atomic import atomic_write
from dmmd_dash.errors import DamagedError, InputError
from dmmd_dash.store.catalogue import SQLITE_FILE, Catalogue, new_id
from dmmd_dash.store.formats import FORMAT, UPGRADES
from dmmd_dash.store.schema import REVISION, comparisons, datasets, identity

log = logging.getLogger(__name__)

MARKER, UNFINISHED = "dmmd.json", "copy-unfinished"

_MOUNTS, _NETWORK = Path("/proc/mounts"), ("nfs", "cifs", "smb", "fuse.sshfs", "lustre", "ceph")
_NEWER = "The data in {} was written by a newer dmmd-dash. Upgrade to open it."
_STRANGERS = (
    "The data folder {} does not belong to this catalogue. Check DMMD_DATABASE_URL and DMMD_DATA_DIR; to move data "
    "between databases, use dmmd backup and dmmd restore."
)


def open_catalogue(folder: Path, database: str) -> Catalogue:
    """Open a folder's catalogue, and upgrade both if they are old. What is refused is left untouched."""
    marked = _marker(folder)
    if marked and marked["format"] > FORMAT:
        raise InputError(_NEWER.format(folder))
    if (folder / UNFINISHED).exists():
        raise InputError("This folder is a backup or restore that did not finish. Delete it, and make it again.")
    if marked and not database and not (folder / SQLITE_FILE).exists():
        raise InputError(_STRANGERS.format(folder))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not database:
        _warn_of_network_disk(folder)
    catalogue = Catalogue(folder, database)
    with FileLock(folder / "catalogue.lock"):
        try:
            revision = catalogue.revision()
        except OperationalError as error:
            raise OSError(f"The catalogue cannot be opened: {str(error.orig).splitlines()[0]}") from error
        except DatabaseError as error:
            raise DamagedError(
                f"{folder / SQLITE_FILE} is damaged ({error.orig}). Restore a backup into a new folder."
            ) from error
        if revision > REVISION:
            raise InputError(_NEWER.format(folder))
        marked, known = _marker(folder), [row.id for row in catalogue.rows(select(identity))] if revision else []
        # A pair is only ever made of a folder and a catalogue that both hold nothing yet.
        if known != [(marked or {}).get("id")] and (known or _in_use(catalogue, folder, bool(revision))):
            raise InputError(_STRANGERS.format(folder))
        if revision < REVISION:
            catalogue.upgrade()
        id_ = marked["id"] if marked else new_id()
        if not marked:
            _mark(folder, FORMAT, id_)
        # The catalogue went first, in one transaction, so an older version already refuses a half-upgraded folder.
        for version in range(marked["format"] if marked else FORMAT, FORMAT):
            log.warning("Upgrading %s to format %d, which earlier versions cannot open", folder, version + 1)
            UPGRADES[version](folder)
            _mark(folder, version + 1, id_)
        if not known:
            catalogue.change(insert(identity).values(id=id_))
    return catalogue


def _in_use(catalogue: Catalogue, folder: Path, has_tables: bool) -> bool:
    """Tell whether a catalogue or folder holds anything.

    Folders of these names must be ours alone, since whatever no row refers to is swept out of them.
    """
    tables = (datasets, comparisons) if has_tables else ()
    filled = any(catalogue.rows(select(table).limit(1)) for table in tables)
    return filled or any((folder / name).exists() for name in ("files", "results", "incoming"))


def _mark(folder: Path, version: int, id_: str) -> None:
    with atomic_write(folder / MARKER) as file:
        file.write(json.dumps({"format": version, "id": id_}).encode())


def _marker(folder: Path) -> dict[str, Any] | None:
    try:
        marked = json.loads((folder / MARKER).read_bytes())
        return {"format": int(marked["format"]), "id": marked.get("id")}
    except FileNotFoundError:
        return None
    except (LookupError, TypeError, ValueError) as error:
        raise DamagedError(
            f"{folder / MARKER} is damaged. Copy it from a backup, or write it anew as "
            f'{{"format": {FORMAT}, "id": "…"}}, with the id from the catalogue’s table “{identity.name}”.'
        ) from error


def stored_format(folder: Path) -> int:
    return int((_marker(folder) or {"format": FORMAT})["format"])


def _warn_of_network_disk(folder: Path) -> None:
    """SQLite's write-ahead log needs memory that is shared, and a network disk has none."""
    with suppress(OSError):
        mounts = [line.split()[1:3] for line in _MOUNTS.read_text().splitlines()]
        above = [mount for mount in mounts if folder.is_relative_to(mount[0].replace("\\040", " "))]
        if (kind := max(reversed(above), key=lambda mount: len(mount[0]), default=["", ""])[1]).startswith(_NETWORK):
            log.warning(
                "%s is on a network disk (%s), where SQLite can be damaged. Set DMMD_DATABASE_URL.", folder, kind
            )
