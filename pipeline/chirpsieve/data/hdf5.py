"""Strain in GWOSC's or gwpy's HDF5 layout.

It is read with h5py, because gwpy's readers load a whole file before they crop it.
"""

from pathlib import Path

import h5py
import numpy as np

from chirpsieve.data.strain import Span
from chirpsieve.data.strain_file import (
    READ_ERRORS,
    Chunk,
    check_channel_detector,
    create_strain,
    select_channel,
)


class Hdf5StrainFile:
    """A `StrainFile` in HDF5, which is always one chunk."""

    def __init__(self, path: Path, detector: str, channel: str | None) -> None:
        """Read from `path` the metadata of `channel`, or of the only one that suits `detector`."""
        with h5py.File(path) as file:
            if "strain/Strain" in file:
                dataset, name = file["strain/Strain"], file["meta/Detector"].asstr()[()] + ":Strain"
                start, sample_interval = dataset.attrs["Xstart"], dataset.attrs["Xspacing"]
            else:
                dataset = file[select_channel(_list_time_series(file), path, detector, channel)]
                name = str(dataset.attrs.get("name", dataset.name[1:]))
                start, sample_interval = dataset.attrs["x0"], dataset.attrs["dx"]
            check_channel_detector(name, path, detector)
            self._path, self._dataset_name, self._interval = path, dataset.name, sample_interval
            self._grid = create_strain(start, sample_interval, np.empty(0))
            self._span = self._grid.start, self._grid.get_time(dataset.size)
        self._cached_first, self._cached_values = 0, np.empty(0)

    def read_chunks(self, span: Span, prefetch_span: Span) -> list[Chunk]:
        """Return the samples in the GPS `span`, caching those in `prefetch_span` on a miss."""
        first, stop = self._get_index_range(span)
        if first >= stop:
            return [Chunk(self._path, self._span, None)]
        if first < self._cached_first or stop > self._cached_first + self._cached_values.size:
            try:
                self._fill_cache(*self._get_index_range(prefetch_span))
            except READ_ERRORS:
                self._fill_cache(first, stop)  # damage outside `span` is not an error
        values = self._cached_values[first - self._cached_first : stop - self._cached_first]
        strain = create_strain(self._grid.get_time(first), self._interval, values)
        return [Chunk(self._path, self._span, strain)]

    def _get_index_range(self, span: Span) -> tuple[int, int]:
        start, end = np.clip(span, *self._span)
        return self._grid.get_index(start), self._grid.get_index(end)

    def _fill_cache(self, first: int, stop: int) -> None:
        with h5py.File(self._path) as file:
            self._cached_first, self._cached_values = first, file[self._dataset_name][first:stop]


def _list_time_series(file: h5py.File) -> list[str]:
    names: list[str] = []
    file.visititems(lambda name, item: names.append(name) if _is_time_series(item) else None)
    return names


def _is_time_series(item: h5py.HLObject) -> bool:
    return "x0" in item.attrs and item.attrs.get("xunit", "s") == "s" and item.ndim == 1
