"""Pascal VOC: an XML file per image."""

from xml.etree import ElementTree

from dmmd_dash.data.annotations.boxes import Box
from dmmd_dash.errors import UnreadableError


def voc_boxes(content: bytes) -> list[Box]:
    try:
        root = ElementTree.fromstring(content.lstrip())
        if root.tag != "annotation":
            raise UnreadableError("XML that is not Pascal VOC")
        return [_box(each) for each in root.findall("object")]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UnreadableError(f"Pascal VOC annotations that are damaged ({error})") from error


def _box(element: ElementTree.Element) -> Box:
    corners = (element.findtext(f"bndbox/{name}") for name in Box._fields[1:])
    return Box(element.findtext("name"), *(float(text.replace(",", ".")) if text else None for text in corners))
