"""Joins a detector's strain files into one time series."""

from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from chirpsieve.data.files import select_files
from chirpsieve.data.hdf5 import Hdf5StrainFile
from chirpsieve.data.strain import Span, Strain, get_retained_span
from chirpsieve.data.strain_file import Chunk, StrainFile, is_gwf_file, translate_read_errors
from chirpsieve.errors import InputError


def open_strain_file(path: Path, detector: str, channel: str | None) -> StrainFile:
    """Open `channel`, or the only one that suits `detector`, of the GWF or HDF5 file `path`."""
    if is_gwf_file(path):
        from chirpsieve.data.gwf import GwfStrainFile

        return GwfStrainFile(path, detector, channel)
    if not h5py.is_hdf5(path):
        raise ValueError("it is neither HDF5 nor GWF")
    return Hdf5StrainFile(path, detector, channel)


def read_strain(
    paths: list[Path],
    detector: str,
    channel: str | None,
    span: Span,
    retained_span: Span | None = None,
    *,
    prefetch_span: Span | None = None,
    open_file: Callable[[Path, str, str | None], StrainFile] = open_strain_file,
) -> Strain:
    """Return a detector's samples in time order, with NaN in any gap.

    Args:
        paths: The strain files, in any order.
        detector: The detector's name.
        channel: The channel, if the files have several.
        span: The GPS span that the files must cover.
        retained_span: The GPS span to return, as far as there are data. It may be infinite. By
            default it is `span` with its margins.
        prefetch_span: A GPS span around `retained_span` that the opened files should cache.
        open_file: Opens a file. With a memoised function, later calls use the files' caches.
    """
    key = f"detectors.{detector}.strain"
    retained_span = retained_span or get_retained_span(span)
    chunks: list[Chunk] = []
    for path in select_files(paths, detector, retained_span):
        with translate_read_errors(path):
            chunks += open_file(path, detector, channel).read_chunks(
                retained_span, prefetch_span or retained_span
            )
    start, end = min(chunk.span[0] for chunk in chunks), max(chunk.span[1] for chunk in chunks)
    parts = [(chunk.path, chunk.strain) for chunk in chunks if chunk.strain]
    if not parts or start > span[0] + 1e-3 or end < span[1] - 1e-3:
        raise InputError(
            f"{key}: the data run from GPS {start:.3f} to {end:.3f}, "
            f"but the segment runs from {span[0]:.3f} to {span[1]:.3f}"
        )
    return _join_parts(sorted(parts, key=lambda part: part[1].start), key)


def _join_parts(parts: list[tuple[Path, Strain]], key: str) -> Strain:
    """Merge `parts`, which are sorted by start time, on the sample grid of the first."""
    first_path, first_part = parts[0]
    if len(parts) == 1:
        return first_part
    for path, part in parts:
        if part.rate != first_part.rate:
            raise InputError(
                f"{key}: {path} is at {part.rate:g} Hz, "
                f"but {first_path} is at {first_part.rate:g} Hz"
            )
        if abs(first_part.get_time(first_part.get_index(part.start)) - part.start) > 1e-6:
            raise InputError(f"{key}: {path} is not on the sample grid of {first_path}")
    values = np.full(first_part.get_index(max(part.end for _, part in parts)), np.nan)
    for path, part in parts:
        target = values[first_part.get_index(part.start) :][: part.values.size]
        is_filled = np.isfinite(target)
        if (is_filled & np.isfinite(part.values) & (target != part.values)).any():
            raise InputError(f"{key}: {path} overlaps another file and disagrees with it")
        target[~is_filled] = part.values[~is_filled]
    return Strain(first_part.start, first_part.rate, values)
