"""The only module that queries GWOSC. Its client takes the URL from GWOSC_SERVER_URL."""

import difflib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any

import h5py
import requests
import tenacity
from gwosc import api, timeline, utils
from gwosc.api import v2

from chirpsieve.errors import InputError

_PAGE_SIZE = 500
_DOWNLOAD_ATTEMPTS = 4
# Seconds of strain in a full-length file.
_FILE_DURATION = 4096
# Seconds without data after which a download fails.
_DOWNLOAD_TIMEOUT = 60
# Seconds of data that a detector needs before and after a trigger to count as observing.
_MIN_PRE_TRIGGER, _MIN_POST_TRIGGER = 8, 3


@dataclass(frozen=True)
class OpenEvent:
    """A published event. `chirp_mass` is in the detector frame, in solar masses, if published."""

    name: str
    gps: float
    version: int
    release: str
    chirp_mass: float | None


def find_event(name: str) -> OpenEvent:
    """Return the latest version of the event `name`, whose time of day is optional if unique."""
    query = name.upper()
    with _translate_errors():
        events = {
            alias.upper(): event
            for event in _fetch_latest_events()
            for alias in _get_aliases(event)
        }
        matches = [query] if query in events else [x for x in events if x.startswith(f"{query}_")]
        if len(matches) == 1:
            event = events[matches[0]]
            chirp_mass = _get_chirp_mass(event)
            return OpenEvent(
                event["name"], event["gps"], event["version"], event["catalog"], chirp_mass
            )
    if matches:
        raise InputError(f"could be any of {', '.join(sorted(matches))}")
    close_matches = difflib.get_close_matches(query, events, n=1, cutoff=0.8)
    hint = f"did you mean {close_matches[0]}?" if close_matches else "give its trigger_time"
    raise InputError(f"GWOSC has no event of this name; {hint}")


def find_observing_detectors(gps_time: int) -> list[str]:
    """Return the names of the detectors that were observing at `gps_time`.

    The timelines decide, because an event's own list can name a detector that was off.
    """
    start, end = gps_time - _MIN_PRE_TRIGGER, gps_time + _MIN_POST_TRIGGER
    with _translate_errors():
        names = [
            name
            for name in ("H1", "L1", "V1")
            if any(
                data_start <= start and end <= data_end
                for data_start, data_end in timeline.get_segments(f"{name}_DATA", start, end)
            )
        ]
    if not names:
        raise InputError(f"GWOSC lists no detector as observing at GPS {gps_time}; give detectors")
    return names


def find_strain_urls(detector: str, rate: int, gps_time: int, margin: int) -> tuple[str, list[str]]:
    """Return the release that covers a time, and the URLs of its files around that time.

    Args:
        detector: The detector's name.
        rate: The files' sample rate, in Hz.
        gps_time: The time to cover.
        margin: Seconds on either side of `gps_time` within which files are included.
    """
    span = gps_time - margin, gps_time + margin
    with _translate_errors():
        for release, urls in _iterate_releases(detector, rate, gps_time, margin):
            if any(utils.url_overlaps_segment(url, (gps_time, gps_time + 1)) for url in urls):
                return release, sorted({x for x in urls if utils.url_overlaps_segment(x, span)})
    raise InputError(f"GWOSC has no {detector} strain at {rate} Hz for GPS {gps_time}")


def download_strain_file(url: str, path: Path) -> None:
    """Download the HDF5 file at `url` to `path`, retrying if the transfer fails."""
    from gwpy.io.remote import download_file

    attempts = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(_DOWNLOAD_ATTEMPTS),
        wait=tenacity.wait_exponential(multiplier=0.5),
        reraise=True,
    )
    try:
        for attempt in attempts:
            with attempt:
                shutil.move(download_file(url, cache=False, timeout=_DOWNLOAD_TIMEOUT), path)
                # Opening detects truncation even if the server sent no Content-Length.
                h5py.File(path).close()
    except (OSError, HTTPException) as error:
        raise InputError(
            f"{url}: {_DOWNLOAD_ATTEMPTS} downloads failed, the last with: {error}. "
            "Run chirpsieve fetch again; completed downloads are kept"
        ) from error


@contextmanager
def _translate_errors() -> Iterator[None]:
    """Convert the client's errors, and those of a malformed reply, to InputError."""
    try:
        yield
    except (requests.ConnectionError, requests.Timeout) as error:
        raise InputError(
            f"the cache lacks it, and {api.DEFAULT_URL} cannot be reached. "
            "Run chirpsieve fetch on a machine that is online"
        ) from error
    except tenacity.RetryError as error:
        raise InputError(f"{api.DEFAULT_URL} is busy or does not answer; try later") from error
    except (requests.RequestException, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{api.DEFAULT_URL} gave an unexpected reply: {error!r}") from error


def _iterate_releases(
    detector: str, rate: int, gps_time: int, margin: int
) -> Iterator[tuple[str, list[str]]]:
    """Yield each candidate release with its URLs.

    Observing runs come first, because an event's own release may have had its glitch removed.
    """
    start, end = gps_time - margin - _FILE_DURATION, gps_time + margin + _FILE_DURATION
    for run in v2.fetch_runs(pagesize=_PAGE_SIZE):
        if detector in run["detectors"] and run["gps_start"] <= gps_time < run["gps_end"]:
            files = v2.fetch_run_strain_files(run["name"], detector, start, end, rate)
            yield run["name"], [file["hdf5_url"] for file in files]
    for event in _fetch_latest_events():
        if abs(event["gps"] - gps_time) < _FILE_DURATION / 2:
            files = v2.fetch_event_strain_data(
                event["name"], detector, event["version"], sample_rate=rate, duration=_FILE_DURATION
            )
            yield event["shortName"], [file["download_url"] for file in files]


def _fetch_latest_events() -> list[dict[str, Any]]:
    """Return every event's latest version. The client caches it, so a catalogue asks once."""
    select = {"lastver": "true", "include-default-parameters": "true"}
    return list(v2.fetch_event_versions(select=select, pagesize=_PAGE_SIZE))


def _get_aliases(event: dict[str, Any]) -> set[str]:
    return {event["name"], re.sub(r"-v\d+$", "", event["shortName"])}


def _get_chirp_mass(event: dict[str, Any]) -> float | None:
    estimates = {x["name"]: x.get("best") for x in event.get("default_parameters") or []}
    if estimates.get("chirp_mass_source"):
        return estimates["chirp_mass_source"] * (1 + (estimates.get("redshift") or 0))
    return estimates.get("chirp_mass")
