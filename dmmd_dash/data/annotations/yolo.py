"""YOLO: a text file per image, and one that names the classes."""

import re
from dataclasses import dataclass, field

import yaml

from dmmd_dash.data.annotations.boxes import Box
from dmmd_dash.errors import UnreadableError

NAMES_THE_CLASSES = re.compile(r"(^|/)([^/]*\.(ya?ml|names|labels)|classes\.txt)$", re.IGNORECASE)
_BEGINS_LIKE_A_BOX = re.compile(r"\s*\d+(\.0*)?([ \t]+[-+.,\deE]+){4}(\s|$)")


@dataclass(frozen=True)
class Classes:
    names: dict[int, str] = field(default_factory=dict)
    has_keypoints: bool = False


def is_yolo(text: str) -> bool:
    return bool(_BEGINS_LIKE_A_BOX.match(text))


def read_classes(name: str, text: str) -> Classes | None:
    """Return None for a file that names no classes."""
    if not name.lower().endswith((".yaml", ".yml")):
        return Classes(dict(enumerate(line.strip() for line in text.strip().splitlines())))
    try:
        content = yaml.load(text, yaml.BaseLoader)  # All stays text, so that a class “no” is not False.
        names = content["names"].items() if isinstance(content["names"], dict) else enumerate([] + content["names"])
        return Classes({int(code): name.strip() for code, name in names}, "kpt_shape" in content)
    except (yaml.YAMLError, AttributeError, KeyError, RecursionError, TypeError, ValueError):
        return None


def yolo_boxes(text: str, classes: Classes) -> list[Box]:
    """Read boxes in fractions of the image. An outline gives the box around it."""
    try:
        return [_box(line.replace(",", ".").split(), classes) for line in text.splitlines() if line.strip()]
    except (OverflowError, ValueError) as error:
        raise UnreadableError("YOLO annotations with a line that is no class and box") from error


def _box(cells: list[str], classes: Classes) -> Box:
    code, *numbers = map(float, cells)
    label = classes.names.get(int(code), str(int(code)))
    if len(numbers) < 6 or classes.has_keypoints:  # A fifth number is a confidence.
        x, y, width, height = numbers[:4]
        corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    else:
        xs, ys = numbers[0:-1:2], numbers[1::2]
        corners = min(xs), min(ys), max(xs), max(ys)
    return Box(label, *(min(max(corner, 0), 1) for corner in corners))
