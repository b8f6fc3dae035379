"""Errors whose message is written for the user."""


class InputError(ValueError):
    """The data or settings cannot be used. The message names the cause."""


class WeightsError(RuntimeError):
    """An encoder's weights are not to be had. The message says what to do."""
