"""Strain in GWF frame files, read with gwpy. Importing this module takes a second."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gwpy.io import gwf
from gwpy.timeseries import TimeSeries

from chirpsieve.data.strain import Span, Strain
from chirpsieve.data.strain_file import (
    READ_ERRORS,
    Chunk,
    check_channel_detector,
    create_strain,
    select_channel,
)


@dataclass(frozen=True)
class _CachedRead:
    """The `values` that gwpy returned for `span`, spaced by `interval` (s) from GPS `start`."""

    span: Span
    start: float
    interval: float
    values: np.ndarray

    def extract_strain(self, span: Span) -> Strain | None:
        """Return exactly what reading `span` from the file would, or None if that is uncertain.

        The frame libraries and gwpy round sample times, each in its own way. Cropping therefore
        reproduces a read only if all the times involved are exact in floating point.
        """
        if span == self.span:
            return create_strain(self.start, self.interval, self.values)
        (start, end), (cached_start, cached_end) = span, self.span
        is_exact = (
            all(float(time).is_integer() for time in (*span, *self.span))
            and self.interval <= 1
            and math.frexp(self.interval)[0] == 0.5  # a power of two
            and self.start == cached_start
            and self.values.size * self.interval == cached_end - cached_start
        )
        if not (is_exact and cached_start <= start and end <= cached_end):
            return None
        first, stop = (round((time - cached_start) / self.interval) for time in span)
        return create_strain(start, self.interval, self.values[first:stop])


class GwfStrainFile:
    """A `StrainFile` in the frame format, with a chunk for each run of contiguous frames."""

    def __init__(self, path: Path, detector: str, channel: str | None) -> None:
        """Read from `path` the metadata of `channel`, or of the only one that suits `detector`."""
        self._path = path
        self._channel = select_channel(gwf.get_channel_names(str(path)), path, detector, channel)
        check_channel_detector(self._channel, path, detector)
        segments = gwf.data_segments([str(path)], self._channel)
        self._chunk_spans = [(float(start), float(end)) for start, end in segments]
        self._cached_reads: dict[Span, _CachedRead] = {}

    def read_chunks(self, span: Span, prefetch_span: Span) -> list[Chunk]:
        """Return the samples in the GPS `span`, caching those in `prefetch_span` on a miss."""
        return [
            Chunk(self._path, chunk_span, self._get_strain(chunk_span, span, prefetch_span))
            for chunk_span in self._chunk_spans
        ]

    def _get_strain(self, chunk_span: Span, span: Span, prefetch_span: Span) -> Strain | None:
        span, prefetch_span = (_intersect_spans(chunk_span, x) for x in (span, prefetch_span))
        if span[0] >= span[1]:
            return None
        if chunk_span not in self._cached_reads and prefetch_span != span:
            with suppress(*READ_ERRORS):  # damage outside `span` is not an error
                self._fill_cache(chunk_span, prefetch_span)
        cached_read = self._cached_reads.get(chunk_span)
        strain = cached_read.extract_strain(span) if cached_read else None
        return strain or self._fill_cache(chunk_span, span).extract_strain(span)

    def _fill_cache(self, chunk_span: Span, span: Span) -> _CachedRead:
        (start, end), (chunk_start, chunk_end) = span, chunk_span
        is_partial = end - start < chunk_end - chunk_start
        # With `pad`, gwpy accepts limits that are off the sample grid.
        limits = {"start": start, "end": end, "pad": np.nan} if is_partial else {}
        series = TimeSeries.read(str(self._path), self._channel, format="gwf", **limits)
        cached_read = _CachedRead(span, series.t0.value, series.dt.value, series.value)
        self._cached_reads[chunk_span] = cached_read
        return cached_read


def _intersect_spans(first: Span, second: Span) -> Span:
    return max(first[0], second[0]), min(first[1], second[1])
