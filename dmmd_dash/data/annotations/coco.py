"""COCO: one JSON file for many images."""

import math
from typing import Any

from dmmd_dash.data.annotations.boxes import Box
from dmmd_dash.errors import UnreadableError


def is_coco(content: Any) -> bool:
    return isinstance(content, dict) and all(isinstance(content.get(key), list) for key in ("images", "categories"))


def coco_boxes(name: str, content: dict[str, Any]) -> tuple[list[tuple[str, list[Box]]], list[str]]:
    """List each image's name with its boxes. Also returns any note."""
    try:
        names = {str(category["id"]): str(category["name"]) for category in content["categories"]}
        images = {str(image["id"]): (_name(image), list[Box]()) for image in content["images"]}
        entries = [entry for entry in content.get("annotations", ()) if str(entry["image_id"]) in images]
        for entry in entries:
            for part in entry.get("segments_info", [entry]):
                images[str(entry["image_id"])][1].append(_box(part, names))
    except KeyError as error:
        raise UnreadableError(f"COCO annotations that need {error}, and lack it") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise UnreadableError(f"COCO annotations of an unusual shape ({error})") from error
    if not images:
        raise UnreadableError("COCO annotations that list no images")
    orphans = len(content.get("annotations", ())) - len(entries)
    note = f"{name}: annotations of images that it does not list were left out ({orphans:,})."
    return list(images.values()), [note] if orphans else []


def _name(image: dict[str, Any]) -> str:
    return str(image.get("file_name") or image.get("coco_url") or image["file_name"])


def _box(entry: dict[str, Any], names: dict[str, str]) -> Box:
    label = names.get(code := str(entry["category_id"]), code)
    if not entry.get("bbox"):  # It labels the whole image.
        return Box(label, None, None, None, None)
    x, y, width, height = (math.nan if number is None else float(number) for number in entry["bbox"][:4])
    return Box(label, x, y, x + width, y + height)
