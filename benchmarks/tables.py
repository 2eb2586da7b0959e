"""Markdown tables."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `rows` under `header`, with floats rounded to about three significant digits."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(_format_cell, row)), "|")
    print(flush=True)


def _format_cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"
