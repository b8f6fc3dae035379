"""Archives and tables of images that lie among the files. Each stands for a folder, and shards share one."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa

from dmmd_dash import config
from dmmd_dash.data.archives import Archives
from dmmd_dash.data.files import File, Spool, check_totals
from dmmd_dash.data.formats import ARCHIVE_SUFFIXES, archive_stem, named_like_archive
from dmmd_dash.data.image_tables import TABLES_OF_IMAGES, arrow_file, is_left_in_its_bucket, may_hold_images
from dmmd_dash.data.paths import DistinctPaths
from dmmd_dash.data.tables.arrays import text_array
from dmmd_dash.errors import InputError
from dmmd_dash.progress import Progress

_SHARD = re.compile(r"(.*?)[-_.]?(?:\d+-of-\d+(?:-[0-9a-f]{8,})?|(?<![0-9])0\d{2,})")
"""As in 00012.tar and train-00000-of-00004.parquet. A name such as 2024.zip is no shard's."""
CONTAINER_SUFFIXES = ARCHIVE_SUFFIXES + TABLES_OF_IMAGES


def may_be_container(path: str) -> bool:
    return path.lower().endswith(CONTAINER_SUFFIXES)


def opened(files: Sequence[File], progress: Progress) -> list[File]:
    """Replace each container by the files in it, which are kept in a temporary file."""
    settled, found, spool = list[File](), list(files), None
    size, total = 0, sum(file.size for file in files)
    for _ in range(config.ARCHIVE_DEPTH):
        containers = list[File]()
        for file in found:
            (containers if _seems_a_container(file) else settled).append(file)
        if not containers:
            pa.default_memory_pool().release_unused()
            return settled
        found, spool, archives = [], spool or Spool(), Archives(containers, progress)
        # On a cluster, it shows only now that some cannot be had.
        total -= sum(file.size for file, here in zip(containers, archives.files, strict=True) if here.problem)
        containers = []
        for file in archives.files:
            (containers if archives.holds_files(file) else settled).append(file)
        for folder, own in _by_folder(containers).items():
            for member in _members(folder, own, total, archives):
                progress(f"Unpacking {posixpath.basename(folder)}", 0, 1)
                check_totals(own[0].name, len(settled) + len(found) + 1, size := size + member.size)
                found.append(spool.keep(member))
    too_deep = f"an archive that is nested deeper than the limit of {config.ARCHIVE_DEPTH}"
    return settled + [
        File.unreadable(file.path, too_deep) if named_like_archive(file.path) and not file.problem else file
        for file in found
    ]


def _seems_a_container(file: File) -> bool:
    if file.problem or named_like_archive(file.path):
        return not file.problem
    return is_left_in_its_bucket(file) if file.remote else may_hold_images(file)


def _by_folder(containers: Sequence[File]) -> dict[str, list[File]]:
    """Say which folder each container stands for. A folder's only set of shards stands for that folder itself."""
    named, sets = [], defaultdict(set)
    for file in sorted(containers, key=lambda file: file.path):
        parent = posixpath.dirname(file.path)
        stem = archive_stem(file.name) if named_like_archive(file.name) else posixpath.splitext(file.name)[0]
        shard = _SHARD.fullmatch(stem)
        named.append((file, parent, shard[1] if shard else stem, bool(shard)))
        sets[parent].add(named[-1][2])
    folders = defaultdict(list)
    for file, parent, name, is_shard in named:
        is_whole = is_shard and (len(sets[parent]) == 1 or not name)
        folders[parent if is_whole and parent else posixpath.join(parent, name or "images")].append(file)
    return folders


def _members(folder: str, containers: Sequence[File], total: int, archives: Archives) -> Iterator[File]:
    """Yield the files in a folder's containers, and then one table of what their rows say of the images.

    A damaged one is listed as such, unless it is more than a tenth of the `total` bytes.
    """
    paths, described = DistinctPaths(), list[pa.Table]()
    for container in containers:
        try:
            if named_like_archive(container.path):
                yield from archives.members(container, folder)
            else:
                for files, cells in archives.rows(container):
                    names = [paths.add(file.path) for file in files]
                    yield from (replace(file, path=f"{folder}/{name}") for file, name in zip(files, names, strict=True))
                    columns = dict(zip(cells.column_names, cells.columns, strict=True))
                    described.append(pa.table({"file": text_array(names), **columns}))
        except InputError as error:
            if 10 * container.size > total:
                raise
            yield File.unreadable(container.path, str(error))
    if described and (table := pa.concat_tables(described, promote_options="permissive")).num_columns > 1:
        yield arrow_file(f"{folder}/{containers[0].name}", table)
