"""Archives, workbooks, tables and images that are valid, or as good as valid, but unusual."""

import bz2
import gzip
import io
import tarfile
import zipfile

import numpy as np
import openpyxl
import pytest
from PIL import Image, PngImagePlugin

from dmmd_dash.data.files import File
from dmmd_dash.data.formats import unpack
from dmmd_dash.data.images import decode
from dmmd_dash.errors import InputError, UnreadableError
from tests.helpers import encoded, table_of

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (80, 120, 3), np.uint8))


def unpacked(name, content):
    return {file.path.removeprefix("top/"): file.read() for file in unpack(File.of_bytes(name, content), "top")}


def tar(*names, link=None):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name in names:
            (member := tarfile.TarInfo(name)).size = len(name)
            archive.addfile(member, io.BytesIO(name.encode()))
        if link:
            member = tarfile.TarInfo(link)
            member.type, member.linkname = tarfile.LNKTYPE, names[0]
            archive.addfile(member)
    return packed.getvalue()


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress])
def test_tars_of_several_streams_or_appended_or_with_hard_links_are_whole(compress):
    both = tar("a", "b", link="c") + tar("d")
    content = b"".join(compress(both[start : start + 1500]) for start in range(0, len(both), 1500))
    assert unpacked("x.tar", content) == {"a": b"a", "b": b"b", "c": b"a", "d": b"d"}


def test_a_tar_with_a_damaged_header_does_not_just_seem_shorter():
    content = tar("a", "b")
    with pytest.raises(InputError, match="not a whole archive"):
        unpacked("x.tar", content[:1024] + b"x" * 200 + content[1224:])


@pytest.mark.parametrize(
    ("encoding", "folders"),
    [
        ("cp932", ["表紙", "表裏", "本番"]),
        ("cp932", ["訓練データ", "テスト"]),
        ("gbk", ["训练数据", "测试图片"]),
        ("cp437", ["école", "café", "Größe"]),
        *(("cp437", [name]) for name in ("Müller", "März", "Käse", "niño")),
        ("cp437", ["niño", "été"]),
        ("utf-8", ["école", "表紙"]),
    ],
)
def test_names_in_a_zip_are_read_in_their_code_page(encoding, folders):
    names = {
        f"{folder}/1.png": f"{i}".ljust(len(folder.encode(encoding)), "~") + "/1.png"
        for i, folder in enumerate(folders)
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for stand_in in names.values():
            archive.writestr(stand_in, b"")
    content = packed.getvalue()
    for name, stand_in in names.items():
        content = content.replace(stand_in.encode(), name.encode(encoding))
    assert list(unpacked("x.zip", content)) == list(names)


def test_the_last_part_of_a_split_zip_says_so():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a", b"a")
    content = packed.getvalue()
    with pytest.raises(InputError, match="Join the parts first"):
        unpacked("x.zip", content[:-18] + b"\2\0\2\0" + content[-14:])


def test_a_hidden_sheet_is_passed_over():
    book = openpyxl.Workbook()
    hidden, book.active["B3"], book.active["B4"] = book.create_sheet("lookup"), "shown", 1
    for i in range(9):
        hidden.append(["code", i])
    hidden.sheet_state = "hidden"
    book.save(content := io.BytesIO())
    assert table_of(content.getvalue(), "t.xlsx").column_names == ["shown"]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("firm,staff\nShell,90\nEni,30\nTotal,100", 3),
        ("firm,staff\nShell,90\nEni,30\nTotal,120", 2),
        ("firm,land,staff\nShell,UK,90\nEni,IT,30\nTotal,,60", 2),
        ("name,label\nscan 1,a\nscan 2,b\nscan 3,", 3),
        ("name,label\nscan 1,a\nscan 2,b\nSource: the lab,", 2),
    ],
)
def test_a_last_row_is_a_footer_only_if_it_is_unlike_the_others(text, rows):
    assert len(table_of(text)) == rows


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_data(options):
    content = encoded(NOISE, "JPEG", **options)
    assert decode(content[:-2], 200) == decode(content, 200)
    for length in range(900, len(content) - 20, 331):
        with pytest.raises(UnreadableError):
            decode(content[:length], 1)


def test_a_png_may_carry_a_long_history():
    (texts := PngImagePlugin.PngInfo()).add_text("history", "edited " * 400_000, zip=True)
    assert decode(encoded(NOISE, pnginfo=texts), 1) == NOISE
