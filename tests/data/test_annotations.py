"""COCO, YOLO and Pascal VOC, split lists and side files; and boxes as the items."""

import io
import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageDraw

import dmmd_dash as dmmd
from dmmd_dash.analysis.inputs.assembly import assemble
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.datasets import Dataset
from dmmd_dash.data.discovery import discover
from dmmd_dash.data.files import File
from dmmd_dash.data.images import decode
from dmmd_dash.data.sources import Source
from dmmd_dash.services.workspace import Workspace
from tests.helpers import encoded, real_data, upload, work_off

QUICKLY = {"encoder": "pixels", "exemplars": 3, "criticisms": 0}
WIDTH, HEIGHT = 160, 80
CLASSES = ["red", "blue"]


def scene(rng, labels, side=16):
    """A noisy picture with a square of each label's colour, and their boxes."""
    image, boxes = Image.fromarray(rng.integers(90, 160, (HEIGHT, WIDTH, 3), np.uint8)), []
    for place, label in enumerate(labels):
        left, top, own = 32 * (place % 5), 40 * (place // 5), side + int(rng.integers(8))
        ImageDraw.Draw(image).rectangle((left + 3, top + 3, left + own - 4, top + own - 4), label)
        boxes.append((label, left, top, left + own, top + own))
    return encoded(image), boxes


def scenes(repeat_names):
    rng = np.random.default_rng(0)
    return {
        split: {f"{i if repeat_names else f'{split[0]}{i}'}.png": scene(rng, labels) for i in range(6)}
        for split, labels in {"train": ["red", "blue", "red"], "val": ["blue"]}.items()
    }


def coco(own):
    entries = [(i, box) for i, (_, boxes) in enumerate(own.values()) for box in boxes]
    content = {
        "images": [{"id": i, "file_name": name} for i, name in enumerate(own)],
        "categories": [{"id": i + 7, "name": name} for i, name in enumerate(CLASSES)],
        "annotations": [
            {"image_id": i, "category_id": CLASSES.index(label) + 7, "bbox": [x, y, right - x, bottom - y]}
            for i, (label, x, y, right, bottom) in entries
        ],
    }
    return json.dumps(content).encode()


def yolo(boxes, outlines=False):
    lines = []
    for label, *corners in boxes:
        x, y, right, bottom = np.divide(corners, [WIDTH, HEIGHT] * 2)
        numbers = (
            (x, y, right, y, right, bottom) if outlines else ((x + right) / 2, (y + bottom) / 2, right - x, bottom - y)
        )
        lines.append(" ".join(map(str, [CLASSES.index(label), *numbers])))
    return "\r\n".join(lines).encode("utf-8-sig")


def voc(boxes):
    part = (
        "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
    )
    return f"<annotation>{''.join(part.format(*box) for box in boxes)}</annotation>".encode()


def table(own, header="filename,class,xmin,ymin,xmax,ymax"):
    rows = (",".join(map(str, [name, *box])) for name, (_, boxes) in own.items() for box in boxes)
    return "\n".join([header, *rows]).encode()


def stems(own):
    return "\n".join(name.removesuffix(".png") for name in own).encode()


def each(pattern, write):
    return lambda split, own: {
        pattern.format(split=split, stem=name[:-4]): write(boxes) for name, (_, boxes) in own.items()
    }


def one(pattern, write):
    return lambda split, own: {pattern.format(split=split): write(own)}


YAML = one("data.yaml", lambda _: b"names:\n  0: red\n  1: blue\n")
LAYOUTS = {
    "COCO as published": ("{split}2017", "COCO", [one("annotations/instances_{split}2017.json", coco)]),
    "COCO from Roboflow": ("{split}", "COCO", [one("{split}/_annotations.coco.json", coco)]),
    "COCO in one folder": ("images", "COCO", [one("{split}.json", coco)]),
    "YOLO from Ultralytics": ("images/{split}", "YOLO", [each("labels/{split}/{stem}.txt", yolo), YAML]),
    "YOLO outlines": ("{split}/images", "YOLO", [each("{split}/labels/{stem}.txt", lambda own: yolo(own, True)), YAML]),
    "YOLO from Darknet": (
        "obj",
        "YOLO",
        [
            each("obj/{stem}.txt", yolo),
            one("obj.names", lambda _: b"red\nblue\n"),
            one("{split}.txt", lambda own: "\n".join(f"data/obj/{name}" for name in own).encode()),
        ],
    ),
    "VOC as published": (
        "JPEGImages",
        "Pascal VOC",
        [each("Annotations/{stem}.xml", voc), one("ImageSets/Main/{split}.txt", stems)],
    ),
    "VOC beside the images": ("{split}", "Pascal VOC", [each("{split}/{stem}.xml", voc)]),
    "a table per split": ("images", "train.csv", [one("{split}.csv", table)]),
}


def laid_out(layout):
    folder, _, writers = LAYOUTS[layout]
    drawn, files = scenes(repeat_names="{split}" in folder), {}
    for split, own in drawn.items():
        files |= {f"{folder.format(split=split)}/{name}": content for name, (content, _) in own.items()}
        for write in writers:
            files |= write(split, own)
    return drawn, files


def assembled(files, whole=False, **settings):
    parts = discover([File.of_bytes(f"top/{path}", content) for path, content in files.items()], whole=whole)
    return assemble(parts, Settings(**settings))


def written(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


@pytest.mark.parametrize("layout", LAYOUTS)
def test_annotations_give_splits_labels_and_boxes(layout):
    drawn, files = laid_out(layout)
    images, boxes = assembled(files), assembled(files, boxes=True)
    assert [dataset.name.removesuffix("2017") for dataset in images.datasets] == ["train", "val"]
    assert [dataset.values("label") for dataset in images.datasets] == [["red"] * 6, ["blue"] * 6]
    assert [dataset.values("boxes per image")[0] for dataset in images.datasets] == ["3", "1"]
    assert images.labels_from[0] == boxes.labels_from[0] == LAYOUTS[layout][1]
    for dataset, own in zip(boxes.datasets, drawn.values(), strict=True):
        found = [
            (item.path.rpartition("/")[2], item.label, *item.region)
            for item in dataset.items_at(np.arange(dataset.size))
        ]
        assert found == [(f"{name}#{i}", *box) for name, (_, each) in own.items() for i, box in enumerate(each, 1)]
        assert not dataset.skipped


def test_boxes_are_alike_by_path_and_by_upload_and_open_in_their_image(store, tmp_path):
    folder, workspace = written(tmp_path / "given", laid_out("VOC as published")[1]), Workspace(store)
    id_ = workspace.comparisons.start(upload(store, folder), Settings(boxes=True, **QUICKLY))
    work_off(store)
    here, uploaded = dmmd.compare(folder, boxes=True, **QUICKLY), workspace.open(id_)
    assert here.items().equals(uploaded.items())
    assert str(here).startswith("24 boxes in 2 datasets, labels from Pascal VOC")
    assert dmmd.open(here.save()).items().equals(here.items())
    item = uploaded.analysis.items.item(0)
    crop, whole = (
        Image.open(io.BytesIO(workspace.comparisons.thumbnail(id_, item.picture, size)))
        for size in ("small", "context")
    )
    assert crop.getpixel((crop.width // 2, crop.height // 2)) == (255, 0, 0)
    red, green, blue = whole.getpixel((item.region[2], 8))
    assert (whole.size, min(red, green) > blue + 60) == ((WIDTH, HEIGHT), True)


def test_coco_may_be_given_as_metadata(tmp_path):
    folder = written(tmp_path / "given", laid_out("COCO in one folder")[1])
    found = dmmd.compare(
        folder / "images", metadata=[folder / "train.json", folder / "val.json"], boxes=True, **QUICKLY
    )
    assert Counter(found.items()["label"].to_pylist()) == {"red": 12, "blue": 12}


def test_odd_boxes_and_damaged_annotations_are_listed():
    picture = scene(np.random.default_rng(0), [])[0]
    boxes = [("red", 5, 5, 5, 9), ("red", 150, -4, 170, 20), ("red", 200, 0, 220, 9)]
    files = {f"{i}.png": picture for i in range(3)} | {"0.xml": voc(boxes), "1.xml": voc([]), "2.xml": b"<annotation"}
    (dataset,) = assembled(files, boxes=True).datasets
    assert (dataset.paths(), dataset.item(0).region) == (["0.png#2"], (150, 0, 160, 20))
    reasons = {file.path: file.reason for file in dataset.skipped}
    assert list(reasons) == ["0.png#1", "0.png#3", "1.png", "2.png", "2.xml"]
    assert ("no area" in reasons["0.png#1"], "damaged" in reasons["2.xml"]) == (True, True)
    with pytest.raises(dmmd.InputError, match="No image of “top” has a box"):
        assembled({"0.png": picture}, boxes=True)


def test_boxes_lie_on_the_upright_image():
    content, boxes = scene(np.random.default_rng(0), ["blue", "red"])
    (exif := Image.Exif())[0x0112] = 6
    turned = encoded(Image.open(io.BytesIO(content)).rotate(90, expand=True), "JPEG", exif=exif, quality=95)
    inputs = assembled({"a.jpg": turned, "a.txt": yolo(boxes)}, boxes=True)
    item = inputs.datasets[0].item(1)
    assert (item.label, item.region) == ("0", boxes[1][1:])
    assert decode(turned, 1, item.region).getpixel((8, 8))[0] > 240
    assert "classes go by number" in inputs.notes[0]


def test_side_files_of_shards_are_metadata():
    picture = scene(np.random.default_rng(0), [])[0]
    files = {"0.png": picture, "0.cls": b"7\n", "0.txt": b"2 dogs", "0.json": b'{"camera": "north", "exif": {}}'}
    (dataset,) = assembled(files).datasets
    assert [dataset.values(name) for name in ("label", "caption", "camera")] == [["7"], ["2 dogs"], ["north"]]
    assert not dataset.skipped


def test_lists_split_one_folder_and_become_a_column_over_several():
    picture = scene(np.random.default_rng(0), [])[0]
    flat = {f"images/{i}.png": picture for i in range(12)}
    lists = {"train.txt": b"0.png 1\n1.png 1\n2.png 0", "test.txt": b"2.png 0\n3.png 1", "trainval.txt": b"0.png"}
    found = {own.name: own.values("label") for own in assembled(flat | lists).datasets}
    assert found == {"test": ["0", "1"], "train": ["1", "1", "0"], "unlisted": [""] * 8}
    classes = {f"{'ab'[i % 2]}/{i}.png": picture for i in range(4)} | {
        "train.txt": b"a/0\nb/1",
        "test.txt": b"a/2\nb/3",
    }
    assert [own.name for own in assembled(classes).datasets] == ["a", "b"]
    groups = assembled(classes, whole=True, group_by="split").datasets
    assert {own.name: own.values("label") for own in groups} == {"test": ["a", "b"], "train": ["a", "b"]}


def test_class_size_and_number_of_boxes_are_findings(tmp_path):
    def compared(name, count=4, blue=0.1, side=16):
        rng, files = np.random.default_rng(0), {}
        for split, (own_count, own_blue, own_side) in {"a": (4, 0.1, 16), "b": (count, blue, side)}.items():
            for i in range(40):
                labels = rng.choice(CLASSES, own_count + rng.integers(3), p=[1 - own_blue, own_blue])
                files[f"{split}/{i}.png"], boxes = scene(rng, labels, own_side)
                files[f"{split}/{i}.xml"] = voc(boxes)
        return dmmd.compare(written(tmp_path / name, files), boxes=True, **QUICKLY).findings

    assert compared("same") == []
    assert "blue" in [finding.label for finding in compared("class", blue=0.35)]
    assert "box size" in [finding.by for finding in compared("size", side=22)]
    assert "boxes per image" in [finding.by for finding in compared("number", count=6)]


def test_small_objects_are_no_shortcut(tmp_path):
    rng, files = np.random.default_rng(0), {}
    for i in range(60):
        files[f"{i}.png"], side = scene(rng, [])[0], (12, 30)[i % 2]
        files[f"{i}.xml"] = voc([(CLASSES[i % 2], 0, 0, side, side)])
    found = dmmd.compare(written(tmp_path / "cells", files), boxes=True, **QUICKLY)
    assert "shortcut" in found.to_dict()["audited"]
    assert "size" not in [finding.by for finding in found.findings]


def test_the_blood_cells_work_as_published():
    parts = discover(Source(real_data("blood-cells/BCCD")).files())
    assert {part.name: part.size for part in parts if isinstance(part, Dataset)} == {
        "train": 205,
        "val": 87,
        "test": 72,
    }
    datasets = assemble(parts, Settings(boxes=True)).datasets
    assert Counter(label for own in datasets for label in own.values("label")) == {
        "RBC": 4153,
        "WBC": 372,
        "Platelets": 361,
    }
    assert sum(len(dataset.skipped) for dataset in datasets) == 2


def test_a_few_boxes_are_not_compared_in_the_place_of_annotations_that_cannot_be_read(tmp_path):
    files = laid_out("VOC as published")[1] | {f"Annotations/v{i}.xml": b"<annotation" for i in range(4)}
    with pytest.raises(dmmd.InputError, match=r"Most of “val”.*its annotations cannot be read"):
        dmmd.compare(written(tmp_path / "given", files), boxes=True, **QUICKLY)


def test_an_annotation_of_no_image_costs_only_itself():
    files = laid_out("COCO in one folder")[1]
    files["val.json"] = files["val.json"].replace(b'"image_id": 5', b'"image_id": 99')
    inputs = assembled(files, boxes=True)
    assert ([own.size for own in inputs.datasets], "were left out (1)" in inputs.notes[0]) == ([18, 5], True)


def test_lists_split_the_classes_of_a_folder_of_images():
    picture = scene(np.random.default_rng(0), [])[0]
    files = {f"images/{'ab'[i % 2]}/{i}.png": picture for i in range(4)}
    found = assembled(files | {"meta/train.txt": b"a/0\nb/1", "meta/test.txt": b"a/2\nb/3"}).datasets
    assert {own.name: own.values("label") for own in found} == {"test": ["a", "b"], "train": ["a", "b"]}
