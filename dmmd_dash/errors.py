"""Errors whose message is written for the user."""


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause."""


class NotFoundError(InputError):
    """A dataset, comparison or job does not exist, or no longer does."""


class UnreadableError(Exception):
    """One file cannot be used. The message is the reason to show beside its name."""


class WeightsError(RuntimeError):
    """An encoder's weights cannot be loaded. The message says what to do."""
