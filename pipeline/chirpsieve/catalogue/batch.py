"""`chirpsieve fetch` and `check` over many events. A failed event does not stop the others."""

from collections.abc import Callable
from pathlib import Path

from chirpsieve.catalogue.event import Event
from chirpsieve.config.schema import Config
from chirpsieve.data.sources import find_strain_files
from chirpsieve.errors import InputError


def apply_to_events(events: list[Event], action: Callable[[Config, Path], str]) -> None:
    """Print `action(config, config_directory)` for each of `events`.

    Raises:
        InputError: After all events have been processed, listing those that failed.
    """
    failures = []
    for index, event in enumerate(events):
        try:
            print(f"[{index}] {action(event.resolve_config(), event.config_directory)}", flush=True)
        except InputError as error:
            failures.append(f"[{index}] {event.name}: {error}")
    if failures:
        raise InputError(
            "\n".join([f"{len(failures)} of {len(events)} event(s) failed", *failures])
        )


def fetch_open_data(config: Config, config_directory: Path) -> str:
    """Download the open data of `config` into the cache, and return a one-line description.

    A relative cache path is resolved against `config_directory`.
    """
    detectors = [name for name, detector in config.detectors.items() if detector.is_open_data]
    file_count = sum(len(find_strain_files(config, name, config_directory)) for name in detectors)
    description = "no open data are needed"
    if detectors:
        description = f"{file_count} file(s) for {', '.join(detectors)}"
    return f"{config.name}: GPS {config.trigger_time:.2f}; {description}"
