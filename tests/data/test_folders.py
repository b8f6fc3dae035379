import numpy as np
import pytest

from dmmd_dash import InputError
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.paths import dataset_folders, distinct_names
from dmmd_dash.data.sources import Source
from dmmd_dash.services.reading import Reader
from tests.helpers import write_discs


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["a/1.jpg", "b/cats/2.jpg"], {"a": ["1.jpg"], "b": ["cats/2.jpg"]}),
        (["p/week10/1.jpg", "p/week2/1.jpg", "p/README.md"], {"p/week2": ["1.jpg"], "p/week10": ["1.jpg"]}),
        (["p/wrap/a/1.jpg", "p/wrap/b/1.jpg", "p/notes.txt"], {"p/wrap/a": ["1.jpg"], "p/wrap/b": ["1.jpg"]}),
        (["p/a/1.jpg", "p/loose.JPG"], {"p/a": ["1.jpg"], "p": ["loose.JPG"]}),
        (["p/1.jpg", "p/notes.txt"], {"p": ["1.jpg", "notes.txt"]}),
        (["p/docs/a.txt", "p/x/a/1.jpg", "p/x/b/1.jpg"], {"p/x/a": ["1.jpg"], "p/x/b": ["1.jpg"]}),
        (["1.jpg"], {"": ["1.jpg"]}),
        ([], {}),
    ],
)
def test_paths_fall_into_datasets(paths, expected):
    assert list(dataset_folders(paths).items()) == list(expected.items())


def test_equal_names_are_told_apart():
    assert distinct_names(["a", "a", "a (2)"]) == ["a", "a (2)", "a (2) (2)"]


def test_clutter_is_ignored_and_sub_folders_are_labels(tmp_path):
    write_discs(tmp_path / "pets" / "cat", {"red": 1})
    write_discs(tmp_path / "pets" / "__MACOSX", {"red": 1})
    for name in (".DS_Store", "._red0.png", "Thumbs.db"):
        (tmp_path / "pets" / "cat" / name).write_text("x")
    (dataset,) = Reader().dataset("pets", tmp_path / "pets")
    assert [(item.path, item.label) for item in dataset.items_at(np.arange(dataset.size))] == [("cat/red0.png", "cat")]
    assert not dataset.skipped


def test_link_loops_end_and_broken_links_are_listed(tmp_path):
    folder = write_discs(tmp_path / "a", {"red": 2})
    (folder / "again").symlink_to(folder)
    (folder / "gone.png").symlink_to(tmp_path / "nowhere")
    (folder / "itself").symlink_to(folder / "itself")
    (dataset,) = discover(Source(folder).files())
    assert len(dataset.items) == 2
    assert [file.path for file in dataset.skipped] == ["gone.png", "itself"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no folder .*absent"):
        Source(tmp_path / "absent").files()
