"""Limits on what a table becomes in memory. Each reader checks them before it spends that memory."""

from dmmd_dash import config
from dmmd_dash.errors import InputError

_BYTES_PER_CELL = 4
_ALWAYS_FITS, _SPARSEST = 5_000_000, 20


def check_width(name: str, columns: int) -> None:
    if columns > config.COLUMNS:
        raise InputError(f"{name} has {columns:,} columns, more than the limit of {config.COLUMNS:,}.")


def check_size(name: str, rows: int = 0, cells: int = 0, size: int = 0) -> None:
    """Refuse too many rows, or too many `cells` or bytes once they are unpacked."""
    if rows > config.ROWS:
        raise InputError(f"{name} has {rows:,} rows, more than the limit of {config.ROWS:,}. Take a sample of it.")
    if max(size, cells * _BYTES_PER_CELL) > config.BYTES_PER_TABLE:
        raise InputError(f"{name} unpacks to more than the limit of {config.BYTES_PER_TABLE // 10**9} GB. Use .npy.")


def check_density(name: str, rows: int, columns: int, filled: int) -> None:
    """Refuse a large table that is nearly all gaps, since the gaps would take memory too."""
    if rows * columns > max(_ALWAYS_FITS, _SPARSEST * filled):
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns, but only {filled:,} of those cells hold anything. "
            "Remove any stray cells far from the rest, and columns that are nearly empty."
        )
