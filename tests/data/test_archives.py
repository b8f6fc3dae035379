import errno
import io
import re
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest

import dmmd_dash as dmmd
from dmmd_dash import config
from dmmd_dash.data.files import File, Spool
from dmmd_dash.data.formats import unpack
from dmmd_dash.data.sources import Source


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_gives_the_same_result_as_its_folder(decades, tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "packed", kind, decades.parent, decades.name)
    assert dmmd.compare(archive, encoder="pixels").to_dict() == dmmd.compare(decades, encoder="pixels").to_dict()


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def members(path):
    for file in Source(path).stream():
        yield file.path.partition("/")[2], file.problem or file.read()


def test_member_names_are_only_names(tmp_path):
    names = ["../../up.png", "/etc/root.png", "a\\windows.png", "__MACOSX/a/._x.png", "é #%'.png"]
    found = dict(members(zipped(tmp_path / "a.zip", dict.fromkeys(names, b"x"))))
    assert list(found) == ["up.png", "etc/root.png", "a/windows.png", "é #%'.png"]


def test_links_in_a_tar_are_not_followed(tmp_path):
    link = tarfile.TarInfo("secret.png")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "elsewhere")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    assert list(members(tmp_path / "a.tar")) == [("secret.png", "a link")]


@pytest.mark.parametrize("keep", [700, 1024, 1100])
def test_a_tar_that_is_cut_short_is_never_taken_for_a_shorter_one(tmp_path, keep):
    with tarfile.open(fileobj=(whole := io.BytesIO()), mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name in "ab":
            (member := tarfile.TarInfo(name)).size = 300
            archive.addfile(member, io.BytesIO(b"x" * 300))
    (tmp_path / "a.tar").write_bytes(whole.getvalue()[:keep])
    with pytest.raises(dmmd.InputError, match="cut short"):
        list(members(tmp_path / "a.tar"))


@pytest.mark.parametrize(
    ("limit", "message"), [("FILES", "files"), ("BYTES_PER_ARCHIVE", "unpacks"), ("FOLDER_DEPTH", "nested")]
)
def test_past_a_limit_nothing_is_unpacked(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(config, limit, 1)
    with pytest.raises(dmmd.InputError, match=f"{message}.*limit|limit.*{message}"):
        next(members(zipped(tmp_path / "a.zip", {"a/b/c.png": b"xx", "d.png": b"y"})))


def test_an_archive_that_may_not_be_read_is_not_called_damaged():
    def denied():
        raise PermissionError(errno.EACCES, "Permission denied")

    with pytest.raises(dmmd.InputError, match=r"^a\.zip cannot be read: permission is denied"):
        list(unpack(File("a.zip", denied, 100), "a"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_full_temporary_folder_is_named(monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: Path("/dev/full").open("r+b"))  # noqa: SIM115
    with pytest.raises(OSError, match=f"in {re.escape(tempfile.gettempdir())}. Set TMPDIR") as raised:
        Spool().write(b"row")
    assert raised.value.errno == errno.ENOSPC
