"""`dmmd serve` and `dmmd worker`. Their imports wait until they run, so that `dmmd compare` starts quickly."""

import argparse
import gc
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from dmmd_dash import config
from dmmd_dash.cli.options import add_scheduler
from dmmd_dash.errors import InputError
from dmmd_dash.locations import PORT
from dmmd_dash.logs import start_logging


def serve_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    parser = commands.add_parser("serve", help="start the dashboard and its worker")
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s, this machine only")
    parser.add_argument("--port", type=int, default=PORT, help="default: %(default)s; 0 picks a free one")
    parser.add_argument("--no-worker", dest="works", action="store_false", help="leave the jobs to other workers")
    add_scheduler(parser)
    parser.set_defaults(run=_serve)
    return parser


def worker_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> argparse.ArgumentParser:
    parser = commands.add_parser("worker", help="start a worker alone; any number can share a data folder")
    add_scheduler(parser)
    parser.set_defaults(run=_work)
    return parser


def _serve(host: str, port: int, works: bool, scheduler: str | None, data_dir: str | None) -> int:
    with _importing():
        from dmmd_dash.services.workspace import Workspace
        from dmmd_dash.web import create_server
        from dmmd_dash.web.listening import listen

    if not 0 <= port < 2**16:
        raise InputError(f"There is no port {port}.")
    if scheduler and not works:
        raise InputError("With --no-worker, this server runs no jobs. Give --scheduler to dmmd worker.")
    start_logging()
    application = create_server(Workspace.at(data_dir), host)
    try:
        port = listen(application, host, port)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host.") from error
    shown = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # As a container's first process, we would ignore it.
    print(f"dmmd-dash is running at http://{shown}:{port}/  (Ctrl+C stops it)", flush=True)
    while not works:
        time.sleep(60)
    return _work(scheduler, data_dir)


def _work(scheduler: str | None, data_dir: str | None) -> int:
    with _importing():
        from dmmd_dash.services.workspace import Workspace

    if scheduler is not None:
        os.environ[config.scheduler.name] = scheduler  # Each job is a process of its own.
    start_logging()
    Workspace.at(data_dir).work()
    return 0


@contextmanager
def _importing() -> Iterator[None]:
    """Modules live for ever, so the garbage collector is spared walking through them, now and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
