"""Errors whose message is written for the user."""


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause."""


class NotFoundError(InputError):
    """A dataset, comparison or job does not exist, or no longer does."""


class ConflictError(InputError):
    """What is asked clashes with what there is, as when a name is taken."""


class EmptyTableError(InputError):
    """A table has no rows."""


class ChangedError(InputError):
    """A user's file is no longer what it was when it was hashed."""


class DamagedError(InputError):
    """Something in the data folder is damaged or missing."""


class CrashError(InputError):
    """The process that was reading a file died, or ran out of memory."""


class ClusterError(InputError):
    """The Dask cluster cannot be reached, or cannot do the work."""


class UnreadableError(Exception):
    """One file cannot be used. The message is the reason to show beside its name."""


class WeightsError(RuntimeError):
    """An encoder's weights cannot be loaded. The message says what to do."""


class CheckFailedError(Exception):
    """A comparison failed a check that it was asked to pass. It is in `comparison`."""

    def __init__(self, message: str, comparison: object = None) -> None:
        super().__init__(message)
        self.comparison = comparison


def missing_extra(what: str, extra: str) -> str:
    """Say that something needs an optional part of the package, and how to get that."""
    return f"{what} needs the extra “{extra}”; install it with: pip install 'dmmd-dash[{extra}]'"
