"""`dmmd monitor`. The store is imported when a command runs, so that `dmmd compare` starts quickly."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dmmd_dash import cluster
from dmmd_dash.analysis.monitoring.rules import Rules
from dmmd_dash.analysis.settings import checked_settings
from dmmd_dash.cli.options import add_reading, add_settings, as_keywords
from dmmd_dash.cli.output import show, write_json
from dmmd_dash.phrases import counted
from dmmd_dash.render.exports import monitor_text
from dmmd_dash.render.monitor_words import promise, verdict_word
from dmmd_dash.services.library import check_writable

if TYPE_CHECKING:
    from dmmd_dash.services.records import Monitor
    from dmmd_dash.services.workspace import Workspace

_FILES = ("metadata", "vectors", "predictions")


def commands(parent: "argparse._SubParsersAction[argparse.ArgumentParser]") -> list[argparse.ArgumentParser]:
    monitor = parent.add_parser("monitor", help="judge batch after batch against a fixed reference")
    actions, parsers = monitor.add_subparsers(required=True, metavar="ACTION"), []

    def action(name: str, run: Callable[..., int], help_: str) -> argparse.ArgumentParser:
        parsers.append(parser := actions.add_parser(name, help=help_, argument_default=argparse.SUPPRESS))
        parser.set_defaults(run=run, data_dir=None)
        if run is not _list:
            parser.add_argument("key", metavar="NAME")
        return parser

    create, add = action("create", _create, "make one"), action("add", _add, "judge a batch; status 1 on an alarm")
    create.add_argument("path", metavar="REFERENCE", help="a folder, archive or table of normal data")
    add.add_argument("path", metavar="PATH", help="a folder, archive or table")
    add.add_argument("--name", metavar="BATCH", help="default: the last part of PATH")
    flag = create.add_argument
    flag("--horizon", type=int, metavar="N", help=f"the batches over which --alpha holds (default: {Rules.horizon})")
    flag("--min-share", type=float, metavar="S", help="let changes in a smaller share pass, as 0.02 for 2%%")
    flag("--notify", metavar="URL", help="send an alert for each alarm there: a webhook, or any URL of Apprise")
    add_settings(create)
    for parser in (create, add):
        add_reading(parser)
        parser.add_argument("--predictions", action="append", metavar="FILE", help="a model's, to follow its accuracy")
    for parser in (add, action("show", _show, "list its batches and the findings that it follows")):
        parser.add_argument("--json", dest="json_file", metavar="FILE", help="write it there; - for standard output")
    action("list", _list, "list them all")
    action("delete", _delete, "delete one, with its batches")
    return parsers


def _create(key: str, path: str, data_dir: str | None, notify: str | None = None, **options: Any) -> int:
    from dmmd_dash.services.monitoring import Named, create_monitor

    options = as_keywords(options)
    named, progress = Named(path, *(options.pop(name, ()) for name in _FILES)), options.pop("progress")
    limits = {name: options.pop(name) for name in ("horizon", "min_share") if name in options}
    with cluster.using(options.pop("scheduler", None)):
        create_monitor(data_dir, key, named, Rules(checked_settings(options), **limits), notify, progress)
    workspace, monitor = _opened(data_dir, key)
    result = workspace.comparisons.result(workspace.monitors.versions(monitor)[0].comparison_id)
    show("\n".join([*monitor_text.reference(monitor.name, result), promise(monitor.rules), _address(monitor)]))
    return 0


def _add(
    key: str, path: str, data_dir: str | None, name: str | None = None, json_file: str | None = None, **options: Any
) -> int:
    from dmmd_dash.services.monitoring import Named, add_batch

    _check_target(json_file)
    (workspace, monitor), named = _opened(data_dir, key), Named(path, *(options.get(own, ()) for own in _FILES))
    with cluster.using(options.get("scheduler")):
        batch, is_new = add_batch(data_dir, monitor, named, name, as_keywords(options)["progress"])
    if not is_new:
        print(
            f"This batch was added before, as “{batch.name}”, and counts once. Only predictions are read anew.",
            file=sys.stderr,
        )
    history, result = workspace.monitors.history(monitor), workspace.comparisons.result(batch.comparison_id)
    courses = {
        own.followed.number: history.course(own)
        for own in history.followed
        if own.followed.number in batch.verdict.sighted
    }
    lines = [
        *monitor_text.batch(batch.name, batch.verdict, result, courses if is_new else {}),
        f"{_address(monitor)}?batch={batch.number}",
    ]
    show(write_json(json_file, lambda: workspace.monitors.described(batch)) or "\n".join(lines))
    _warn_of_unsent([own.name for own in history.batches if own.alert == "due"])
    return int(batch.verdict.alarm)


def _show(key: str, data_dir: str | None, json_file: str | None = None) -> int:
    _check_target(json_file)
    workspace, monitor = _opened(data_dir, key)
    history = workspace.monitors.history(monitor)
    lines = [f"{monitor.name}: {counted(len(history.batches), 'batch', 'batches')}. {promise(monitor.rules)}"]
    lines += monitor_text.table({batch.name: batch.verdict for batch in history.batches})
    lines += [
        monitor_text.followed(own.followed.number, own.name, own.accepted, history.course(own))
        for own in history.followed
    ]

    def content() -> dict[str, Any]:
        batches = list(map(workspace.monitors.described, history.batches))
        return {"name": monitor.name, "batches": batches} | workspace.monitors.about(history)

    show(write_json(json_file, content) or "\n".join([*lines, _address(monitor)]))
    _warn_of_unsent([own.name for own in history.batches if own.alert == "due"])
    return 0


def _list(data_dir: str | None) -> int:
    from dmmd_dash.services.workspace import Workspace

    monitors, lines = Workspace.at(data_dir).monitors, []
    for monitor in monitors.newest():
        last = (
            f"{counted(own.number, 'batch', 'batches')}\t{own.name}: {verdict_word(own.verdict)}"
            for own in monitors.latest(monitor, 1)
        )
        lines.append(f"{monitor.name}\t{next(last, 'no batch yet')}")
    show("\n".join(lines) or "There are no monitors.")
    return 0


def _delete(key: str, data_dir: str | None) -> int:
    workspace, monitor = _opened(data_dir, key)
    workspace.monitors.delete(monitor)
    return 0


def _opened(data_dir: str | None, key: str) -> tuple["Workspace", "Monitor"]:
    from dmmd_dash.services.workspace import Workspace

    return (workspace := Workspace.at(data_dir, must_exist=True)), workspace.monitors.get(key)


def _check_target(json_file: str | None) -> None:
    if json_file and json_file != "-":
        check_writable(Path(json_file))


def _address(monitor: "Monitor") -> str:
    return f"`dmmd serve` shows it at /m/{monitor.id}"


def _warn_of_unsent(names: Sequence[str]) -> None:
    for name in names:
        print(
            f"The alert for “{name}” could not be delivered. A worker, or the next batch, tries again.", file=sys.stderr
        )
