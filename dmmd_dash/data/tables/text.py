"""Bytes to text, for the formats that are text."""

import re

from charset_normalizer import from_bytes

from dmmd_dash.data.files import File
from dmmd_dash.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def decode_text(content: bytes) -> tuple[str, str]:
    """Return the text and its encoding; or two empty strings, for what is no text."""
    # The library ranks by how natural the letters look, which puts some valid UTF-8 below Windows-1252.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=2.0, preemptive_behaviour=False)
    match = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    return ("", "") if match is None else (_without_wrapping(str(match)), match.encoding)


def read_text(file: File) -> tuple[str, list[str]]:
    """Return a file's text, and a note if its encoding had to be assumed."""
    text, encoding = decode_text(file.read())
    if not encoding or "\0" in text:
        raise InputError(
            f"{file.name} is no table of a known format: it holds zero bytes, or text that is not UTF-8, UTF-16 or "
            "Windows-1252. Save it again as UTF-8."
        )
    note = f"{file.name} is not UTF-8, and was read as Windows-1252. If its letters look wrong, save it as UTF-8."
    return text, [note] if encoding == "cp1252" else []


def _without_wrapping(text: str) -> str:
    """Drop byte-order marks, end-of-file padding and a chat's code fence. Lines stay, so their numbers are right."""
    text = text.replace("\ufeff", "").rstrip("\0\x1a")
    return re.sub(r"(?m)^```\w*(?=\s*$)", "", text) if text.lstrip().startswith("```") else text
