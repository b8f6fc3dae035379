"""Browser, command line and Python make the same of the same files."""

import io
import shutil
import tarfile
import zipfile

import fsspec
import numpy as np
import pytest

import dmmd_dash as dmmd
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.files import File
from dmmd_dash.data.sources import Source
from dmmd_dash.services.workspace import Workspace
from tests.helpers import disc, upload, work_off, write_discs, write_metadata, write_people


def both_ways(store, folder):
    id_ = Workspace(store).comparisons.start(upload(store, folder), Settings(encoder="pixels"))
    work_off(store)
    return dmmd.open(id_).to_dict(), dmmd.compare(folder, encoder="pixels").to_dict()


@pytest.mark.parametrize("place", ["1980s/broken.csv", "broken.parquet"])
def test_an_unreadable_table_among_images_is_skipped_alike(store, decades, place):
    write_metadata(decades)
    (decades / place).write_bytes(b"PAR1 cut short")
    (decades / "1970s" / "notes.txt").write_text("words")
    uploaded, direct = both_ways(store, decades)
    assert uploaded == direct
    skipped = {file["path"]: file["reason"] for dataset in direct["datasets"] for file in dataset["skipped"]}
    assert "cannot be read" in skipped["broken.csv" if "/" in place else "../broken.parquet"]
    assert len(skipped) == 2


def test_a_damaged_image_is_skipped_alike(store, decades):
    (decades / "1970s" / "empty.png").touch()
    uploaded, direct = both_ways(store, decades)
    assert uploaded == direct
    assert [file["path"] for dataset in direct["datasets"] for file in dataset["skipped"]] == ["empty.png"]


def test_an_unreadable_table_among_tables_stops_a_check_but_not_an_upload(store, tmp_path):
    (folder := tmp_path / "tables").mkdir()
    (folder / "b.csv").touch()
    with pytest.raises(dmmd.InputError, match=r"b\.csv is empty"):
        upload(store, folder)
    write_people(folder / "a.csv", 0)
    with pytest.raises(dmmd.InputError, match=r"b\.csv is empty"):
        dmmd.compare(folder)
    (kept,) = upload(store, folder)
    assert "A table was left out: b.csv is empty." in Workspace(store).datasets.preview([kept], Settings()).notes


def test_a_name_that_an_archive_repeats_loses_no_image(tmp_path):
    rng = np.random.default_rng(0)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for content in (disc(rng, "red"), disc(rng, "blue"), disc(rng, "green")):
            (member := tarfile.TarInfo("x.png")).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    (dataset,) = discover(Source(tmp_path / "a.tar").files())
    assert dataset.paths() == ["x (2).png", "x (3).png", "x.png"]
    assert len(set(dataset.pictures())) == 3


def test_two_archives_of_one_stem_are_two_datasets(store, tmp_path):
    imports = Workspace(store).imports
    upload_id, names = imports.begin()[0], []
    for count, kind in ((3, "zip"), (4, "gztar")):
        packed = tmp_path / shutil.make_archive(
            tmp_path / "data", kind, write_discs(tmp_path / kind, {"red": count}, count)
        )
        imports.add_to_archive(upload_id, packed.name, 0, io.BytesIO(packed.read_bytes()))
        names.append(packed.name)
    job = imports.start(upload_id, names)
    work_off(store)
    made = store.datasets.get(imports.datasets_of(job))
    assert [(dataset.name, dataset.size) for dataset in made] == [("data", 4), ("data (2)", 3)]


def test_two_spellings_of_one_name_lose_no_image(store, tmp_path):
    rng, folder = np.random.default_rng(0), write_discs(tmp_path / "a", {"red": 1})
    for name in ("é.png", "e\u0301.png"):
        (folder / name).write_bytes(disc(rng, "blue"))
    count = len(list(folder.iterdir()))  # Some file systems take the two for one.
    assert [dataset.size for dataset in [*upload(store, folder), *discover(Source(folder).files())]] == [count] * 2


def test_a_url_reads_like_a_folder(decades, tmp_path):
    write_metadata(decades)
    fsspec.filesystem("memory").put(str(decades), f"/{tmp_path.name}/discs", recursive=True)
    packed = shutil.make_archive(tmp_path / "packed", "zip", decades)
    fsspec.filesystem("memory").put(packed, f"/{tmp_path.name}/discs.zip")
    expected = dmmd.compare(decades, encoder="pixels").to_dict()
    for url in (f"memory://{tmp_path.name}/discs", f"memory://{tmp_path.name}/discs.zip", decades.as_uri()):
        assert dmmd.compare(url, encoder="pixels").to_dict() == expected
    with pytest.raises(dmmd.InputError, match="nowhere"):
        dmmd.compare("nowhere://discs")


def test_a_folder_may_be_named_like_a_pattern_or_a_link(tmp_path):
    folder = write_discs(tmp_path / "a::b [1]*", {"red": 2})
    (tmp_path / "link").symlink_to(folder)
    for path in (folder, tmp_path / "link"):
        assert [(dataset.name, dataset.size) for dataset in discover(Source(path).files())] == [(folder.name, 2)]


def test_a_tar_that_ends_with_a_zip_is_a_tar(tmp_path):
    with zipfile.ZipFile(tmp_path / "inner.zip", "w") as inner:
        inner.writestr("hidden.png", b"x")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(tmp_path / "inner.zip", "inner.zip")
    assert [file.path for file in Source(tmp_path / "a.tar").stream()] == ["a/inner.zip"]


def test_a_lone_file_is_a_table_whatever_its_name():
    (table,) = discover([File.of_bytes("export.dat", b"a,b\n1,2\n3,4\n")])
    assert table.column_names == ["a", "b"]
