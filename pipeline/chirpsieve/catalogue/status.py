"""The status of each event in a catalogue's output directory. Reading is safe while jobs run."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chirpsieve.catalogue.event import Event
from chirpsieve.catalogue.names import LISTING_FILE
from chirpsieve.catalogue.outcome import Outcome
from chirpsieve.io.json_files import read_json, write_json
from chirpsieve.io.names import STATUS_FILE, SUMMARY_FILE
from chirpsieve.run.status import get_run_status


@dataclass(frozen=True)
class EventRecord:
    """What the output directory records about one event.

    Attributes:
        index: The event's position in the catalogue.
        name: The event's name.
        directory_name: The name of its run directory.
        status: waiting, running, stopped, converged, unconverged or failed.
        message: The error message of a failed event; otherwise its progress.
        summary: The contents of summary.json; empty unless the event has finished.
    """

    index: int
    name: str
    directory_name: str
    status: str
    message: str
    summary: dict[str, Any]


def write_listing(output_directory: Path, events: list[Event]) -> None:
    """Write the names and run directories of `events` to the listing in `output_directory`."""
    entries = [{"name": event.name, "folder": event.directory_name} for event in events]
    write_json(output_directory / LISTING_FILE, {"events": entries}, durable=False)


def read_event_records(output_directory: Path) -> list[EventRecord]:
    """Return the current record of every event listed in `output_directory`."""
    records = []
    for index, entry in enumerate(read_json(output_directory / LISTING_FILE).get("events", [])):
        directory = output_directory / entry["folder"]
        status, outcome = get_run_status(directory), Outcome.read(directory)
        message, summary = read_json(directory / STATUS_FILE).get("progress", ""), {}
        if outcome and outcome.has_failed and status != "running":
            status, message = "failed", outcome.message
        elif status in ("converged", "unconverged"):
            summary = read_json(directory / SUMMARY_FILE)
        records.append(EventRecord(index, entry["name"], entry["folder"], status, message, summary))
    return records


def format_status_counts(records: list[EventRecord]) -> str:
    """Return one line with the number of `records` that have each status."""
    counts = Counter(record.status for record in records)
    text = ", ".join(f"{count} {status}" for status, count in counts.items())
    return f"{len(records)} event(s): {text}"


def describe_catalogue(output_directory: Path) -> str:
    """Format the status of every event in `output_directory`, for `chirpsieve status`."""
    records = read_event_records(output_directory)
    name_width = max((len(record.name) for record in records), default=0)
    lines = [format_status_counts(records), ""]
    for record in records:
        flag_count = len(record.summary.get("flags", []))
        message = record.message + (f"; {flag_count} flag(s)" if flag_count else "")
        line = f"{record.index:>4}  {record.name:<{name_width}}  {record.status:<11}  {message}"
        lines.append(line.rstrip())
    return "\n".join(lines)
