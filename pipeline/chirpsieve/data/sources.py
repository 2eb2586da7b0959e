"""Locates a detector's recorded strain: in the user's files, or in the open data cache."""

from pathlib import Path

from chirpsieve.config.schema import Config
from chirpsieve.data.conditioning import OFF_SOURCE_DURATION
from chirpsieve.data.files import find_files
from chirpsieve.data.strain import RETAINED_MARGIN
from chirpsieve.errors import InputError


def find_strain_files(config: Config, detector: str, config_directory: Path) -> list[Path]:
    """Return the strain files of `detector`, downloading any open data that are not cached.

    Paths in `config` are relative to `config_directory`.
    """
    key = f"detectors.{detector}.strain"
    if not config.detectors[detector].is_open_data:
        return find_files(config.detectors[detector].strain, config_directory, key)
    from chirpsieve.data.open_data.cache import Cache

    try:
        return Cache.from_config(config.gwosc, config_directory).get_strain_files(
            detector, *_get_open_data_query(config)
        )
    except InputError as error:
        raise InputError(f"{key}: {error}") from error


def get_source_key(config: Config, detector: str) -> tuple[str | int, ...]:
    """Return the settings in `config` on which the strain files of `detector` depend."""
    settings = config.detectors[detector]
    if settings.is_open_data:
        return detector, config.gwosc.cache, *_get_open_data_query(config)
    return detector, *settings.strain


def _get_open_data_query(config: Config) -> tuple[int, int, int]:
    """Return the sample rate (Hz), the GPS time and the margin (s) of the files to download."""
    # Equal for all but the longest segments, so that changing a setting needs no new download.
    margin = max(RETAINED_MARGIN, config.segment.duration + OFF_SOURCE_DURATION)
    return config.gwosc.sample_rate, round(config.trigger_time), round(margin)
