"""Running a function in a process of its own, so that a user's file can neither exhaust nor crash the web server."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from dmmd_dash.errors import CrashError

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def call_apart(function: Callable[Arguments, Value], *arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
    """Return what a module's function returns, or raise what it raises."""
    (value,) = _answers(function, arguments, options, iterates=False)
    return value


def iterate_apart(
    function: Callable[Arguments, Iterator[Value]], *arguments: Arguments.args, **options: Arguments.kwargs
) -> Iterator[Value]:
    return _answers(function, arguments, options, iterates=True)


def within_memory(most_bytes: int, function: Callable[..., Value], *arguments: Any) -> Value:
    """For `call_apart`: let a function take only so much more memory. Only Linux enforces that."""
    if sys.platform == "linux":
        import resource

        in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > in_use + most_bytes:
            resource.setrlimit(resource.RLIMIT_DATA, (in_use + most_bytes, hard))
    return function(*arguments)


def _answers(function: Any, arguments: Any, options: Any, *, iterates: bool) -> Generator[Any, None, None]:
    # Not through multiprocessing, which would run the caller's script again. Both ends of the pipes are ours.
    command = [sys.executable, "-P", "-c", f"import {__name__} as apart; apart._serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as child:
        assert child.stdin and child.stdout
        try:
            with child.stdin:
                pickle.dump((function, arguments, options, iterates), child.stdin)
            while (answer := pickle.load(child.stdout)) is not StopIteration:
                if isinstance(answer, Exception):
                    raise answer
                yield answer
        except (BrokenPipeError, EOFError, MemoryError, pickle.UnpicklingError) as error:
            raise CrashError("Reading that took more memory than there is, or crashed its reader.") from error
        finally:
            child.kill()


def _serve() -> None:
    function, arguments, options, iterates = pickle.load(sys.stdin.buffer)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr

    def send(answer: object) -> None:
        pickle.dump(answer, answers)
        answers.flush()

    try:
        outcome = function(*arguments, **options)
        for value in outcome if iterates else [outcome]:
            send(value)
    except Exception as error:
        send(error)
    send(StopIteration)
