"""Reads columns of numbers against frequency from text files, including spreadsheet exports."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from chirpsieve.errors import InputError
from chirpsieve_kernels.arrays import FloatArray

# `read_columns`, or a caching wrapper of it.
type ColumnReader = Callable[[Path, str, int, str], FloatArray]


def read_columns(path: Path, origin: str, column_count: int, row_description: str) -> FloatArray:
    """Return a file's columns, with the rows sorted by the first column, which is in Hz.

    Args:
        path: The text file.
        origin: The prefix of error messages.
        column_count: The expected number of columns.
        row_description: What a row should hold, for error messages.
    """
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{origin}: {error.strerror}") from error
    rows: list[list[float]] = []
    for line_number, line in enumerate(text.splitlines(), start=1):
        try:
            row = [float(field) for field in _split_fields(line, column_count)]
        except ValueError:
            if not rows:
                continue  # a header
            row = [np.nan]
        if len(row) == column_count and np.isfinite(row[0]):
            rows.append(row)
        elif row:
            raise InputError(
                f"{origin}: line {line_number} is not {row_description}: {line[:60]!r}"
            )
    if len(rows) < 2:
        raise InputError(f"{origin}: holds no rows of {row_description}, as UTF-8 text")
    table = np.array(sorted(rows))
    differences = np.abs(np.diff(table, axis=0))
    is_conflict = (differences[:, 0] == 0) & (differences > 0).any(axis=1)
    if is_conflict.any():
        raise InputError(f"{origin}: gives two values at {table[1:, 0][is_conflict][0]:g} Hz")
    return table.T


def check_band_coverage(origin: str, frequencies: FloatArray, band: tuple[float, float]) -> None:
    """Raise InputError, prefixed by `origin`, unless the sorted `frequencies` span `band` (Hz)."""
    low, high = frequencies[[0, -1]]
    if band[0] < low - 1e-6 or band[1] > high + 1e-6:
        raise InputError(
            f"{origin}: covers {low:g} to {high:g} Hz, "
            f"but the band runs from {band[0]:g} to {band[1]:g} Hz"
        )


def _split_fields(line: str, column_count: int) -> list[str]:
    line = re.sub(r"[#%].*", "", line).replace("\N{MINUS SIGN}", "-")
    # If another delimiter separates the columns, a comma within a field is a decimal comma.
    fields = [field for field in re.split(r'[\s;]+|","', line) if field.strip(',"')]
    if len(fields) == column_count:
        return [field.strip(',"').replace(",", ".") for field in fields]
    return re.findall(r'[^\s,;"]+', line)
