"""Writes a catalogue's index: an HTML page and a CSV table with one row per event."""

from pathlib import Path
from typing import Any

from chirpsieve.catalogue.names import INDEX_PAGE_FILE, INDEX_TABLE_FILE
from chirpsieve.catalogue.status import EventRecord, format_status_counts, read_event_records
from chirpsieve.products.pages import write_page
from chirpsieve.products.tables import write_csv

_COLUMN_SUFFIX_BY_QUANTILE = {"median": "", "5%": "_5", "95%": "_95"}


def write_index(output_directory: Path) -> None:
    """Write the index page and table in `output_directory`.

    Repeats if an event ended meanwhile: this write may have replaced that job's newer index.
    """
    written_statuses = None
    while True:
        records = read_event_records(output_directory)
        statuses = {record.index: record.status for record in records if record.status != "running"}
        if statuses == written_statuses:
            return
        written_statuses = statuses
        write_csv(output_directory / INDEX_TABLE_FILE, [_create_row(record) for record in records])
        write_page(
            output_directory / INDEX_PAGE_FILE,
            title=output_directory.resolve().name,
            status_counts=format_status_counts(records),
            events=records,
        )


def _create_row(record: EventRecord) -> dict[str, Any]:
    row = {
        "index": record.index,
        "name": record.name,
        "folder": record.directory_name,
        "state": record.status,
        "note": record.message,
    }
    return row | _flatten_summary(record.summary) if record.summary else row


def _flatten_summary(summary: dict[str, Any]) -> dict[str, Any]:
    """Return the table's columns for `summary`, the contents of an event's summary.json."""
    columns = {
        "flags": "; ".join(flag["message"] for flag in summary["flags"]),
        "cpu_seconds": summary["cpu_seconds"],
    }
    intervals = summary.get("binary", {}) | summary.get("source_frame", {})
    intervals["network_snr"] = summary.get("network_snr")
    for detector, glitch in summary.get("glitch", {}).items():
        intervals[f"glitch_snr_{detector}"] = glitch["snr"]
        columns[f"glitch_probability_{detector}"] = glitch["probability"]
    for name, interval in intervals.items():
        if isinstance(interval, dict):
            for quantile, suffix in _COLUMN_SUFFIX_BY_QUANTILE.items():
                columns[name + suffix] = interval[quantile]
    for detector, tests in summary["residual"].items():
        columns[f"residual_gaussian_{detector}"] = tests["gaussian"]
        columns[f"residual_loudest_snr_{detector}"] = tests["loudest_snr"]
        for test in ("excess_power", "anderson_darling"):
            columns[f"{test}_p_{detector}"] = tests[test]["p_value"]
    return columns
