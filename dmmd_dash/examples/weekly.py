"""The example of a monitor: eight weeks of a clothes shop's photos, dealt out from the fashion example's."""

import io
import zipfile
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageFilter

from dmmd_dash.data.datasets import Dataset, dataset_of_files
from dmmd_dash.data.files import File
from dmmd_dash.examples import EXAMPLES, Example

WEEKLY = Example(
    "weekly",
    "A shop, week by week",
    "A monitor of eight weeks. In one the camera slips, and later bags come in. The weeks are constructed.",
    "Fashion-MNIST by Zalando Research (Xiao, Rasul and Vollgraf 2017), MIT licence. "
    "The weeks are constructed: images were dealt out at random, some were blurred, and bags were added.",
    (),
    tuple(f"deployment/{kind}/001.png" for kind in ("coat", "pullover", "dress", "trouser", "bag")),
    source=EXAMPLES["fashion"].name,
)
_CLOTHES = ("t-shirt", "trouser", "pullover", "dress", "coat", "shirt")
_REFERENCE, _WEEK = 600, 100
_BLURRED, _BAGS = (0, 0, 15, 0, 0, 0, 0, 0), (0, 0, 0, 0, 3, 14, 24, 38)


def weeks() -> Iterator[Dataset]:
    """Yield the reference, and then each week."""
    with zipfile.ZipFile(WEEKLY.archive) as archive:
        names = np.random.default_rng(0).permutation(archive.namelist()).tolist()
        clothes, bags = (
            iter([archive.read(name) for name in names if name.split("/")[1] in kinds])
            for kinds in (_CLOTHES, ("bag",))
        )
        yield _dataset("last year", [next(clothes) for _ in range(_REFERENCE)])
        for week, (blurred, new) in enumerate(zip(_BLURRED, _BAGS, strict=True), 1):
            changed = [*(_blurred(next(clothes)) for _ in range(blurred)), *(next(bags) for _ in range(new))]
            yield _dataset(f"week {week}", [*(next(clothes) for _ in range(_WEEK - len(changed))), *changed])


def _blurred(content: bytes) -> bytes:
    Image.open(io.BytesIO(content)).filter(ImageFilter.GaussianBlur(1.2)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _dataset(name: str, images: list[bytes]) -> Dataset:
    files = (File.of_bytes(f"{number:03}.png", content).hashed() for number, content in enumerate(images))
    return dataset_of_files(name, {file.path: file for file in files}, name)
