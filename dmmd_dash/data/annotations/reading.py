"""Finding the annotations among a source's files, and the images that they belong to."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from dmmd_dash.data.annotations import yolo
from dmmd_dash.data.annotations.boxes import Box, box_table
from dmmd_dash.data.annotations.coco import coco_boxes, is_coco
from dmmd_dash.data.annotations.voc import voc_boxes
from dmmd_dash.data.files import File
from dmmd_dash.data.joining import PathIndex
from dmmd_dash.data.paths import shared_folder, split_in
from dmmd_dash.data.splits import Listing, listing_of_text
from dmmd_dash.data.tables.table import Table
from dmmd_dash.data.tables.text import decode_text
from dmmd_dash.errors import UnreadableError
from dmmd_dash.phrases import counted
from dmmd_dash.progress import Progress

_PER_IMAGE = (".xml", ".txt", ".json", ".cls")
_SAYS_WHAT_IT_HOLDS = re.compile(
    r"(?<![^/])(images?|imgs?|jpegimages|labels?|annotations?|anns?|xmls?)/", re.IGNORECASE
)
_MOST_FIELDS, _LONGEST_TEXT = 50, 2000


def may_annotate(path: str) -> bool:
    return path.lower().endswith(_PER_IMAGE) or bool(yolo.NAMES_THE_CLASSES.search(path))


@dataclass
class Annotations:
    """What some files say about the images. All goes by path."""

    boxes: dict[str, dict[str, list[Box]]] = field(default_factory=lambda: defaultdict(dict))
    """By format, and then by image."""
    fields: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    """Of each image, from its side files."""
    listings: list[Listing] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By format."""
    used: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)

    def tables(self, parent: str) -> Iterator[Table]:
        for format_, boxes in self.boxes.items():
            folder, names = shared_folder(boxes)
            table = box_table(f"{format_} annotations", format_, zip(names, boxes.values(), strict=True))
            yield replace(table, folder=posixpath.join(parent, folder).rstrip("/"), notes=self.notes[format_])
        if self.fields:
            yield described_images("Side files", self.fields, parent)

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """Count a file as used, unless reading it fails."""
        try:
            yield
        except UnreadableError as error:
            self.problems[path] = str(error)
        else:
            self.used.add(path)


def described_images(name: str, fields: Mapping[str, Mapping[str, Any]], parent: str) -> Table:
    """Tabulate what is known of each image."""
    folder, names = shared_folder(fields)
    keys = list(dict.fromkeys(key for own in fields.values() for key in own if key != "file"))
    columns = {key: [own.get(key) for own in fields.values()] for key in keys[:_MOST_FIELDS]}
    notes = [f"{name}: only the first {_MOST_FIELDS} of {len(keys):,} fields are used."] * (len(keys) > _MOST_FIELDS)
    table = Table.of_values(name, {"file": names} | columns)
    return replace(table, folder=posixpath.join(parent, folder).rstrip("/"), made_from=name.lower(), notes=notes)


def read_annotations(files: Mapping[str, File], images: Sequence[str], progress: Progress) -> Annotations:
    found, owners = Annotations(), _owners([path for path in files if path.lower().endswith(_PER_IMAGE)], images)
    texts = {}
    for done, (path, own) in enumerate(owners.items()):
        progress("Reading the annotations", done, len(owners))
        with found.reading(path):
            content, suffix = files[path].read(), posixpath.splitext(path)[1].lower()
            if suffix == ".xml":
                found.boxes["Pascal VOC"] |= dict.fromkeys(own, voc_boxes(content))
            elif suffix == ".txt":
                texts[path] = decode_text(content)[0].strip()
            else:
                fields = _fields(_parsed(content)) if suffix == ".json" else {"label": decode_text(content)[0].strip()}
                for image in own:
                    found.fields[image] |= fields
    others = {path: file for path, file in files.items() if path not in owners}
    _read_texts(texts, owners, others, found)
    # Captions and key points come in COCO's shape too, and must not take the place of the objects.
    for path in sorted(others, key=lambda path: "instances" not in posixpath.basename(path)):
        if path.lower().endswith(".json"):
            with found.reading(path):
                _read_coco(path, _parsed(others[path].read()), images, found)
        elif listing := listing_of_text(path, others[path]):
            found.listings.append(listing)
    found.boxes = {format_: boxes for format_, boxes in found.boxes.items() if boxes}
    return found


def _owners(paths: Collection[str], images: Sequence[str]) -> dict[str, list[str]]:
    """Find the images that each file is named after: beside it, or in the like place of another folder."""
    by_place, by_name = defaultdict(list), defaultdict(list)
    for image in images if paths else ():
        by_place[_place(image)].append(image)
        by_name[posixpath.basename(_place(image))].append(image)
    owners = {path: by_place[place] for path in paths if (place := _place(path)) in by_place}
    settled = set(map(posixpath.dirname, owners))
    for path in (path for path in paths if posixpath.dirname(path) not in settled):
        if len(named := by_name.get(posixpath.basename(_place(path)), [])) == 1:
            owners[path] = named
    return owners


def _place(path: str) -> str:
    return _SAYS_WHAT_IT_HOLDS.sub("", posixpath.splitext(path)[0])


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(decode_text(content)[0])
    except (RecursionError, ValueError) as error:
        raise UnreadableError(f"not valid JSON ({error})") from error


def _fields(content: Any) -> dict[str, Any]:
    """Keep an object's plain values. Some tools embed the whole image as text."""
    plain = content.items() if isinstance(content, dict) else ()
    kept = {
        key: value for key, value in plain if not isinstance(value, dict | list) and len(str(value)) <= _LONGEST_TEXT
    }
    if not kept:
        raise UnreadableError("it describes an image, but not as a JSON object of plain values")
    return kept


def _read_texts(
    texts: Mapping[str, str], owners: Mapping[str, list[str]], others: Mapping[str, File], found: Annotations
) -> None:
    """Take an image's text for YOLO's boxes, or else for a caption. Among boxes, an empty text means none."""
    boxed = {posixpath.dirname(path) for path, text in texts.items() if yolo.is_yolo(text)}
    classes: dict[str, yolo.Classes] = {}
    for path in filter(yolo.NAMES_THE_CLASSES.search, others if boxed else ()):
        with found.reading(path):
            if not (named := yolo.read_classes(path, decode_text(others[path].read())[0])):
                raise UnreadableError("not an image, and it names no classes")
            classes[posixpath.dirname(path)] = named
    nearest = {folder: _nearest(folder, classes) for folder in boxed}
    if not all(own.names for own in nearest.values()):
        found.notes["YOLO"].append("YOLO’s classes go by number, since no data.yaml or classes.txt names them.")
    for path, text in texts.items():
        found.used.remove(path)
        with found.reading(path):
            if (folder := posixpath.dirname(path)) in boxed:
                found.boxes["YOLO"] |= dict.fromkeys(owners[path], yolo.yolo_boxes(text, nearest[folder]))
            else:
                for image in owners[path]:
                    found.fields[image].setdefault("caption", text[:_LONGEST_TEXT])


def _nearest(folder: str, classes: Mapping[str, yolo.Classes]) -> yolo.Classes:
    """Take the names from the closest folder above, or from the only file that has any."""
    above = [place for place in classes if not place or f"{folder}/".startswith(f"{place}/")]
    if above or len(classes) == 1:
        return classes[max(above or classes, key=len)]
    return yolo.Classes()


def _read_coco(path: str, content: Any, images: Sequence[str], found: Annotations) -> None:
    if not is_coco(content):
        raise UnreadableError("JSON that is not COCO, and is named after no image; if it is a table, give it by itself")
    (listed, notes), folder = coco_boxes(posixpath.basename(path), content), posixpath.dirname(path)
    found.notes["COCO"] += notes
    # Splits may repeat their images' names, so the file's own place and name say which are meant.
    while folder and not any(image.startswith(f"{folder}/") for image in images):
        folder = posixpath.dirname(folder)
    near = [image for image in images if not folder or image.startswith(f"{folder}/")]
    split = split_in(path.removeprefix(folder))
    near = [
        image for image in near if split and split_in(posixpath.dirname(image.removeprefix(folder))) == split
    ] or near
    rows = PathIndex(near).match([name for name, _ in listed], posixpath.dirname(path))
    new = {
        near[position]: listed[row][1] for position, row in rows.items() if near[position] not in found.boxes["COCO"]
    }
    if split and rows:
        found.listings.append(Listing(path, split, [near[position] for position in rows], is_exact=True))
    if not new:
        raise UnreadableError(f"COCO annotations of images that {'have others' if rows else 'are not here'}")
    found.boxes["COCO"] |= new
    if absent := len(listed) - len(rows):
        found.notes["COCO"].append(f"{posixpath.basename(path)} lists {counted(absent, 'image')} that cannot be found.")
