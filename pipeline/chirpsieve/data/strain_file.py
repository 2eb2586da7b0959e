"""The interface of a strain file, and the code that its formats share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from chirpsieve.data.strain import Span, Strain
from chirpsieve.errors import InputError

# What the file libraries raise for a missing, malformed or damaged file.
READ_ERRORS = (OSError, RuntimeError, ValueError, KeyError, TypeError)
_MAX_LISTED_CHANNELS = 30


@dataclass(frozen=True)
class Chunk:
    """A contiguous run of samples in the file `path`.

    `span` is its whole GPS span, and `strain` is the part that was requested, if there is any.
    """

    path: Path
    span: Span
    strain: Strain | None


class StrainFile(Protocol):
    """One channel of a strain file. It caches the samples that it reads, and keeps no file open."""

    def read_chunks(self, span: Span, prefetch_span: Span) -> list[Chunk]:
        """Return every chunk of the file, each with a copy of its samples in the GPS `span`.

        If the file must be read, the samples in `prefetch_span`, which contains `span`, are cached.
        The result depends on neither `prefetch_span` nor earlier calls.
        """


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert the file libraries' errors in the block to an InputError that names `path`."""
    try:
        yield
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read as strain: {cause}") from error


def is_gwf_file(path: Path) -> bool:
    """Return whether the file `path` starts with the signature of the frame format."""
    with path.open("rb") as file:
        return file.read(4) == b"IGWD"


def create_strain(start: float, sample_interval: float, values: np.ndarray) -> Strain:
    """Return a float64 copy of `values`, spaced by `sample_interval` (s) from GPS time `start`."""
    if not sample_interval > 0:
        raise ValueError(f"its samples are {sample_interval} s apart")
    rate = round(1 / float(sample_interval), 6)
    return Strain(float(start), rate, values.astype(float, casting="same_kind"))


def check_channel_detector(channel: str, path: Path, detector: str) -> None:
    """Raise InputError if the name of `channel`, in `path`, is that of another `detector`."""
    prefix = channel.partition(":")[0]
    if len(prefix) == 2 and prefix != detector:
        raise InputError(f"detectors.{detector}.strain: {path} holds {channel}, not {detector}")


def select_channel(names: list[str], path: Path, detector: str, channel: str | None) -> str:
    """Return the requested channel, or else the only one that can be the detector's strain.

    Args:
        names: The channels in the file.
        path: The file, for error messages.
        detector: The detector's name.
        channel: The requested channel, with or without the detector's prefix, or None.
    """
    if not names:
        raise ValueError("it holds no time series")
    candidates = [x for x in names if x.startswith(f"{detector}:") and not x.endswith("MASK")]
    if channel:
        matches = [name for name in names if name in (channel, f"{detector}:{channel}")]
    else:
        matches = names if len(names) == 1 else candidates
    if len(matches) == 1:
        return matches[0]
    cause = f"has no channel {channel}" if channel else "has several channels"
    listing = ", ".join(sorted(names, key=lambda x: x not in candidates)[:_MAX_LISTED_CHANNELS])
    if len(names) > _MAX_LISTED_CHANNELS:
        listing += f" and {len(names) - _MAX_LISTED_CHANNELS} more"
    raise InputError(f"detectors.{detector}.channel: {path} {cause}; it holds {listing}")
