"""`dmmd compare`."""

import argparse
import gc
import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from dmmd_dash.analysis.findings.gate import CHECKS, failed_checks, parse_checks
from dmmd_dash.cli.options import add_reading, add_settings, as_keywords
from dmmd_dash.cli.output import show, write_json
from dmmd_dash.data.dates import UNITS
from dmmd_dash.errors import InputError
from dmmd_dash.render.exports.gate import outcomes
from dmmd_dash.services.library import check_writable, compare
from dmmd_dash.services.reading import check_table
from dmmd_dash.stats.two_sample.interface import METHODS


def command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    # What is not given is not passed on, so the defaults live in one place.
    parser = commands.add_parser(
        "compare", help="compare folders of images, vectors or tables", argument_default=argparse.SUPPRESS
    )
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a folder, archive or table per dataset, or one folder of them")
    add_reading(parser)
    add("--group-by", metavar="COLUMN[:UNIT]", help=f"split by a column, by date ({', '.join(UNITS)}), or none")
    add("--json", dest="json_file", metavar="FILE", help="write the full result there; - for standard output")
    add("--report", metavar="FILE", help="write the main views there, as one HTML file")
    add("--save", action="store_true", help="put the comparison into the dashboard")
    add("--title", metavar="TEXT", help="for --report and --save")
    add("--predictions", action="append", metavar="FILE", help="a model's predictions, for --report and --save")
    add("--items", metavar="FILE", help="write a row per item there, as .csv or .parquet")
    add("--reference", metavar="NAME", help="test each other dataset against this one only")
    add("--generated", action="append", metavar="NAME", help="score this dataset as a generator's output")
    add("--keep-list", metavar="FILE", help="list the images there that are left without leaks and duplicates")
    add("--fail-on", action="append", metavar="KIND[,KIND]", help=f"exit with status 1 on: {', '.join(CHECKS)}")
    add("--fail-on-drift", action="store_true", help="the same as --fail-on drift")
    add("--min-effect", type=float, metavar="MMD2", help="with --fail-on-drift, let smaller differences pass")
    add("--pair", dest="pairs", nargs=2, action="append", metavar="NAME", help="above 12 datasets, test this pair too")
    add(
        "--test",
        dest="tests",
        action="append",
        choices=METHODS,
        metavar="METHOD",
        help=f"also run one of: {', '.join(METHODS)}; on the first two datasets, or each --pair",
    )
    add(
        "--tasks",
        choices=("labels", "datasets"),
        help="for a meta-test, what to pair into related tasks (default: labels)",
    )
    add("--related", action="append", metavar="NAME", help="for a meta-test, a dataset that the tasks come from")
    add("--candidates", action="append", metavar="NAME", help="take exemplars only from this dataset; may be repeated")
    add("--pool", metavar="PATH", help="take exemplars from this folder, which is not itself compared")
    add("--extend", metavar="FILE", help="an earlier --json of some of these datasets, whose exemplars are kept")
    add("--no-cache", dest="cache", action="store_false", help="neither read nor keep vectors in the data folder")
    add_settings(parser)
    return parser


def _run(
    paths: list[str],
    json_file: str | None = None,
    report: str | None = None,
    save: bool = False,
    title: str | None = None,
    predictions: Sequence[str] = (),
    tests: Sequence[str] = (),
    tasks: str = "labels",
    related: Sequence[str] = (),
    items: str | None = None,
    fail_on: Sequence[str] = (),
    fail_on_drift: bool = False,
    min_effect: float = 0,
    **options: Any,
) -> int:
    gc.freeze()  # Or each collection goes through all that was imported, for a tenth of a cached run.
    for target in filter(None, [None if json_file == "-" else json_file, report]):
        check_writable(Path(target))
    checks = parse_checks([*fail_on, *["drift"] * fail_on_drift])
    if predictions and not (report or save):
        raise InputError("--predictions goes with --report or --save, which show them.")
    for table in predictions:
        check_table(table)  # A mistyped name should not wait for the comparison.
    if not min_effect >= 0 or (min_effect and "drift" not in checks):
        raise InputError("--min-effect takes a number from 0 up, and goes with --fail-on-drift.")
    comparison = compare(paths, items=items, **as_keywords(options))
    for method, pair in product(tests, options.get("pairs", [None])):
        comparison.test(method, pair, tasks=tasks, related=related)

    content = write_json(json_file, comparison.to_dict)
    try:
        for table in predictions:
            comparison.add_predictions(table)
    finally:  # Bad predictions are an error, but must not cost the comparison.
        if report:
            comparison.report(report, title)
        if save:
            print(f"Saved. `dmmd serve` shows it at {comparison.save(title)}", file=sys.stderr)
    show(content or str(comparison))
    if items:
        print(f"{items} lists every {comparison.result.noun}, with the findings that it is in.", file=sys.stderr)
    if "keep_list" in options:
        count, total = len(comparison.keep_list()), sum(dataset.size for dataset in comparison.result.datasets)
        print(f"{options['keep_list']} lists {count:,} to keep, and leaves out {total - count:,}.", file=sys.stderr)
        if any(finding.kind == "conflict" for finding in comparison.result.findings):
            print("Where copies disagree on the label, it keeps the likelier one. Check those.", file=sys.stderr)
    failed = failed_checks(comparison.result, checks, min_effect)
    for line in outcomes(comparison.result, checks, failed, min_effect):
        print(line, file=sys.stderr)
    return int(bool(failed))
