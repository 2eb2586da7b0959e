"""Writes CSV files whose text a spreadsheet cannot evaluate as a formula."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from chirpsieve.io.atomic import write_atomically


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write `rows` to `path`, with a column for every key in order of first appearance."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows({key: _escape_formula(x) for key, x in row.items()} for row in rows)


def _escape_formula(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + value if is_formula else value
