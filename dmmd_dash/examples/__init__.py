"""The bundled examples. `scripts/build_examples.py` makes their archives."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    blurb: str
    credit: str
    datasets: tuple[str, ...]
    """Folders in the archive, in the order to compare them. A monitor has none."""
    cover: tuple[str, ...]
    """Files in the archive to show on the example's card."""
    has_model: bool = False
    """Whether classifiers are trained on its first dataset."""
    source: str | None = None
    """The example whose archive it uses, if it has none of its own."""

    @property
    def archive(self) -> Path:
        return Path(__file__).with_name(f"{self.source or self.name}.zip")


_TWEMOJI = "Twemoji graphics by Twitter, Inc. and other contributors, CC BY 4.0; converted to WebP."
EXAMPLES = {
    example.name: example
    for example in (
        Example(
            "stickers",
            "Stickers: what changed in production?",
            "Start here. Three changes were planted among 300 live images. See them found.",
            f"{_TWEMOJI} The sets are constructed: flags were added, and some images were blurred or mirrored.",
            ("training", "live"),
            tuple(f"live/{number:03}.webp" for number in range(5)),
        ),
        Example(
            "emoji",
            "Emoji, year by year",
            "What kinds of emoji were added in each year from 2010 to 2024?",
            _TWEMOJI,
            ("2010", *map(str, range(2014, 2025))),
            (
                "2010/2010_grin.webp",
                "2015/2015_flag-br.webp",
                "2016/2016_female-scientist.webp",
                "2017/2017_t-rex.webp",
                "2019/2019_flamingo.webp",
            ),
        ),
        Example(
            "fashion",
            "Fashion: training and deployment",
            "A model was trained mostly on clothes. What does it meet in deployment? The split is constructed.",
            "Fashion-MNIST by Zalando Research (Xiao, Rasul and Vollgraf 2017), MIT licence. "
            "The split is constructed: the two sets were drawn with different class shares.",
            ("training", "deployment"),
            (
                "training/t-shirt/000.png",
                "training/dress/000.png",
                "training/trouser/000.png",
                "deployment/sneaker/000.png",
                "deployment/bag/000.png",
            ),
            has_model=True,
        ),
    )
}
