"""Reads a table of events: a spreadsheet export, or a plain list of names or times."""

import csv
import logging
import re
from pathlib import Path
from typing import Any, NamedTuple

from chirpsieve.config.load import Tree, parse_yaml
from chirpsieve.config.schema import Config
from chirpsieve.errors import InputError

log = logging.getLogger(__name__)

# Column names are normalised to lower case, without punctuation or parenthesised text.
_KEY_BY_COLUMN_NAME = {
    column_name: key
    for key, column_names in {
        "name": "name names event events eventname commonname",
        "trigger_time": "triggertime trigger gps gpstime gpss time times utc utctime",
        "detectors": "detectors ifos instruments",
        "config": "config",
        "models": "models",
    }.items()
    for column_name in column_names.split()
}
# Each of these keys is sufficient to identify an event.
_IDENTIFYING_KEYS = frozenset({"name", "trigger_time", "config"})
_DELIMITERS = ",;\t"


class _Row(NamedTuple):
    line_number: int
    cells: list[str]


class _Table(NamedTuple):
    header: list[str]  # empty if the file has none
    rows: list[_Row]

    @property
    def column_count(self) -> int:
        return len(self.header or (self.rows[0].cells if self.rows else []))


def parse_name_or_time(text: str) -> Tree:
    """Return `{"trigger_time": text}` for a GPS or UTC time, and otherwise `{"name": text}`."""
    is_time = re.fullmatch(r"\d{9,}([.,]\d*)?|\d[.,]\d+[eE]\+?\d+|\d{4}-\d\d-\d\d[T ].*", text)
    return {"trigger_time" if is_time else "name": text}


def read_table(path: Path) -> list[Tree]:
    """Return the config keys of each row of the file `path`, without duplicate rows."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as CSV UTF-8") from error
    try:
        # Choose the delimiter that yields a header, and then the most columns.
        table = max(
            (_split_table(lines, delimiter) for delimiter in _DELIMITERS),
            key=lambda candidate: (bool(candidate.header), candidate.column_count),
        )
        keys = _parse_header(table.header)
        trees = {repr(tree): tree for tree in (_parse_row(keys, row) for row in table.rows)}
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
    return list(trees.values())


def _split_table(lines: list[str], delimiter: str) -> _Table:
    """Split `lines` into cells, dropping titles, empty rows, comments and repeated headers."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    rows = [row for row in rows if any(row.cells)]
    header: list[str] = []
    header_index = next((index for index, row in enumerate(rows) if _is_header(row.cells)), None)
    if header_index is not None:
        header, rows = rows[header_index].cells, rows[header_index + 1 :]
    return _Table(
        header,
        [row for row in rows if row.cells != header and not row.cells[0].startswith(("#", "sep="))],
    )


def _is_header(cells: list[str]) -> bool:
    return any(_get_column_key(cell) in _IDENTIFYING_KEYS for cell in cells)


def _get_column_key(column_name: str) -> str | None:
    if "." in column_name and column_name.partition(".")[0].lower() in Config.model_fields:
        return column_name.lower().replace(" ", "_")
    return _KEY_BY_COLUMN_NAME.get(re.sub(r"\(.*\)|[\W_]", "", column_name.lower()))


def _parse_header(header: list[str]) -> list[str | None]:
    """Return each column's config key, or None for a column that is ignored."""
    keys = [_get_column_key(cell) for cell in header]
    for key in filter(None, keys):
        if keys.count(key) > 1:
            duplicates = [cell for cell in header if _get_column_key(cell) == key]
            raise InputError(f"the columns {' and '.join(duplicates)} both give {key}; keep one")
    if unused := [cell for cell in header if cell and not _get_column_key(cell)]:
        log.warning("These columns are not used: %s", ", ".join(map(repr, unused)))
    return keys


def _parse_row(keys: list[str | None], row: _Row) -> Tree:
    location, cells = f"line {row.line_number}", row.cells
    if not keys:
        cells = [cell for cell in cells if cell]
        keys = _infer_keys(cells, location)
    if any(cells[len(keys) :]):
        raise InputError(f"{location} has more cells than the header; is a comma unquoted?")
    tree = {
        key: _parse_cell(key, cell, location)
        for key, cell in zip(keys, cells, strict=False)
        if key and cell
    }
    if _IDENTIFYING_KEYS.isdisjoint(tree):
        raise InputError(f"{location} has neither a name nor a time")
    return tree


def _infer_keys(cells: list[str], location: str) -> list[str | None]:
    """Return the keys of `cells`, a row of a table with no header."""
    keys: list[str | None] = [next(iter(parse_name_or_time(cell))) for cell in cells]
    if len(set(keys)) < len(keys) or any(re.fullmatch(r"[\d.]{1,8}", cell) for cell in cells):
        raise InputError(
            f"{location} is not a name, a time or one of each, "
            "and no header, such as name,gps, identifies the columns"
        )
    return keys


def _parse_cell(key: str, cell: str, location: str) -> Any:
    if "." in key:
        # Convert a decimal comma, unless it could also be a thousands separator.
        cell = re.sub(r"^(-?\d+),(?!\d{3}$)(\d+)$", r"\1.\2", cell)
        return parse_yaml(cell, location) if cell[0] in "[{" else cell
    if key == "trigger_time":
        cell = re.sub(r"^(\d{9,10}),(\d+)$", r"\1.\2", cell)
        if re.fullmatch(r"\d[.,]?\d{0,9}[eE]\+?\d+", cell):
            raise InputError(
                f"{location}: the time {cell} has lost its last digits; "
                "format the column as text or with a decimal place"
            )
    return cell
