"""The registry of tasks: later work on a finished comparison. To add one, write a module here that defines `TASK`."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from dmmd_dash.analysis.tasks.base import Task
from dmmd_dash.errors import InputError


@cache
def all_tasks() -> dict[str, Task[Any, Any]]:
    """Return every task, by name."""
    modules = (module.name for module in pkgutil.iter_modules(__path__) if module.name != "base")
    tasks = [import_module(f"{__name__}.{module}").TASK for module in modules]
    names = [task.name for task in tasks] + ["compare", "import"]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise TypeError(f"The task name {repeated[0]!r} is taken.")
    return {task.name: task for task in tasks}


def find_task(name: str) -> Task[Any, Any]:
    if name not in all_tasks():
        raise InputError(f"There is no task “{name}”. Choose one of: {', '.join(all_tasks())}.")
    return all_tasks()[name]
