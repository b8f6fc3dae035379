"""The flags that `compare` and `monitor` share."""

import argparse
import sys
from typing import Any, get_args

from dmmd_dash import config
from dmmd_dash.analysis.settings import Settings
from dmmd_dash.data.tables.columns import ColumnType
from dmmd_dash.encoders import BUILT_IN, siglip
from dmmd_dash.encoders.base import Precision
from dmmd_dash.services.reading import read_words
from dmmd_dash.stats.coresets.solve import ALGORITHMS


def add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--metadata", action="append", metavar="FILE", help="a table whose rows name the images")
    add("--vectors", action="append", metavar="FILE", help="your own vectors for the images, in place of an encoder")
    add("--progress", action=argparse.BooleanOptionalAction, help="show a progress bar (default: in a terminal)")
    add_scheduler(parser)


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    help_ = f"a Dask scheduler, whose workers look at the images (default: {config.scheduler.name})"
    parser.add_argument("--scheduler", metavar="ADDRESS", help=help_)


def add_settings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--boxes", action="store_true", help="compare the annotated boxes, and not the whole images")
    add("--column", dest="columns", action="append", metavar="NAME", help="of plain tables, compare only these columns")
    add(
        "--column-type",
        dest="types",
        action="append",
        metavar="NAME=TYPE",
        help=f"one of: {', '.join(get_args(ColumnType))}",
    )
    add("--within", metavar="COLUMN", help="ask whether they differ apart from this column, such as the camera")
    add("--alpha", type=float, metavar="A", help=f"the accepted chance of a false alarm (default: {Settings.alpha})")
    add("--test-groups", metavar="COLUMN", help="rows that share a value here (a patient, a video) are related")
    add("--encoder", help=f"{', '.join(BUILT_IN)}, or an .onnx file (default: {Settings.encoder})")
    add("--fast", action="store_true", help="look at the images at the smallest size")
    add("--precision", choices=get_args(Precision), help="default: int8, where that is quicker and nearly as good")
    size = parser.add_mutually_exclusive_group().add_argument
    size("--eps2", type=float, metavar="E", help=f"how close the summary must be (default: {Settings.eps2})")
    size("--exemplars", type=int, metavar="N", help="a number of exemplars, in place of --eps2")
    add("--no-noise-aware", dest="noise_aware", action="store_false", help="hold small datasets to --eps2 too")
    add("--algorithm", choices=ALGORITHMS, help=f"default: {Settings.algorithm}")
    add("--kernel", type=_kernel, metavar="K", help="scales per dataset (default) or label, or given: 60.5,51.2")
    add("--criticisms", type=int, metavar="N", help=f"of each kind, per dataset (default: {Settings.criticisms})")
    add("--describe", action="store_true", help=f"name the findings in words; downloads {siglip.MEGABYTES} MB once")
    add("--vocabulary", metavar="FILE", help="your own words for --describe, one to a line")
    add("--seed", type=int, metavar="N", help=f"default: {Settings.seed}")


def as_keywords(options: dict[str, Any]) -> dict[str, Any]:
    """Turn parsed flags into the keywords of `compare`."""
    keywords: dict[str, Any] = {"progress": sys.stderr.isatty()} | options
    if "types" in keywords:
        keywords["column_types"] = dict(pair.rpartition("=")[::2] for pair in keywords.pop("types"))
    if "vocabulary" in keywords:
        keywords["vocabulary"] = read_words(keywords["vocabulary"])
    return keywords


def _kernel(text: str) -> str | list[str]:
    return text if text.isalpha() else text.split(",")
