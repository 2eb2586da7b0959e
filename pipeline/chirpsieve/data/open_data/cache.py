"""The cache of GWOSC's replies and files. A cached entry never expires, so it works offline.

events/NAME.json                 the event's time, version, release and chirp mass
detectors/GPS.json               the detectors that were observing
spans/H1-RATE-GPS-MARGIN.json    the files that hold strain around a time
strain/FILE, strain/FILE.json    a file as published; its URL, release and SHA-256
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Self
from urllib.parse import quote, urlsplit

from chirpsieve.config.schema import OpenDataConfig
from chirpsieve.data.files import compute_checksum
from chirpsieve.data.open_data import service
from chirpsieve.data.open_data.service import OpenEvent
from chirpsieve.errors import InputError
from chirpsieve.io.atomic import write_atomically
from chirpsieve.io.json_files import read_json, write_json

log = logging.getLogger(__name__)

type _Entry = dict[str, Any]


@dataclass(frozen=True)
class Cache:
    """The cache in `directory`, which any number of jobs may use concurrently.

    Unless stated otherwise, a method queries GWOSC on a cache miss.
    """

    directory: Path

    @classmethod
    def from_config(cls, settings: OpenDataConfig, config_directory: Path) -> Self:
        """Return the cache that `settings` name, relative to `config_directory`."""
        return cls(config_directory / Path(settings.cache).expanduser())

    def get_event(self, name: str) -> OpenEvent:
        """Return the event `name`."""

        def fetch_entry() -> _Entry:
            event = service.find_event(name)
            return {
                "name": event.name,
                "gps": event.gps,
                "version": event.version,
                "release": event.release,
                "chirp_mass": event.chirp_mass,
            }

        entry = self._get_entry(self._get_event_path(name), fetch_entry)
        return OpenEvent(
            entry["name"], entry["gps"], entry["version"], entry["release"], entry["chirp_mass"]
        )

    def get_cached_chirp_mass(self, name: str) -> float | None:
        """Return the chirp mass (solar masses) of the event `name`, without querying GWOSC."""
        return read_json(self._get_event_path(name)).get("chirp_mass")

    def get_detectors(self, gps_time: int) -> list[str]:
        """Return the names of the detectors that were observing at `gps_time`."""
        path = self.directory / "detectors" / f"{gps_time}.json"
        entry = self._get_entry(path, lambda: {"names": service.find_observing_detectors(gps_time)})
        return entry["names"]

    def get_strain_files(self, detector: str, rate: int, gps_time: int, margin: int) -> list[Path]:
        """Return strain files, after verifying their checksums.

        Args:
            detector: The detector's name.
            rate: The files' sample rate, in Hz.
            gps_time: The time to cover.
            margin: Seconds to cover on either side of `gps_time`, as far as there are data.
        """

        def fetch_entry() -> _Entry:
            release, urls = service.find_strain_urls(detector, rate, gps_time, margin)
            return {"release": release, "urls": urls}

        path = self.directory / "spans" / f"{detector}-{rate}-{gps_time}-{margin}.json"
        entry = self._get_entry(path, fetch_entry)
        return [self._get_file(url, entry["release"]) for url in entry["urls"]]

    def _get_file(self, url: str, release: str) -> Path:
        path = self.directory / "strain" / PurePosixPath(urlsplit(url).path).name
        metadata_path = path.with_name(f"{path.name}.json")
        expected_checksum = read_json(metadata_path).get("sha256")
        is_cached = expected_checksum and path.exists()
        if not (is_cached and compute_checksum(path) == expected_checksum):
            if is_cached:
                log.warning("%s does not match its checksum", path)
            self._create_directory(path.parent)
            log.info("Downloading %s", url)
            with write_atomically(path, durable=False) as temporary_path:
                service.download_strain_file(url, temporary_path)
                # A download is created readable only by its owner, but a cache may be shared.
                temporary_path.chmod(path.parent.stat().st_mode & 0o666)
            metadata = {"url": url, "release": release, "sha256": compute_checksum(path)}
            self._store_entry(metadata_path, metadata)
        log.info("%s: GWOSC release %s, SHA-256 %s", path.name, release, compute_checksum(path))
        return path

    def _get_event_path(self, name: str) -> Path:
        return self.directory / "events" / f"{quote(name.upper(), safe='')[:200]}.json"

    def _get_entry(self, path: Path, fetch_entry: Callable[[], _Entry]) -> _Entry:
        return read_json(path) or self._store_entry(path, fetch_entry())

    def _store_entry(self, path: Path, entry: _Entry) -> _Entry:
        self._create_directory(path.parent)
        write_json(path, entry, durable=False)
        return entry

    def _create_directory(self, directory: Path) -> None:
        try:
            directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"gwosc.cache: {self.directory}: {error.strerror}") from error
