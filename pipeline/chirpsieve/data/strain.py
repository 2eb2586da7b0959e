"""A detector's unfiltered time series."""

import math
from dataclasses import dataclass, replace
from typing import Self

from chirpsieve_kernels.arrays import FloatArray

# Seconds of input on either side of the segment that are read, and written back cleaned.
RETAINED_MARGIN = 512.0

# A start and an end, in GPS seconds.
type Span = tuple[float, float]


def get_retained_span(segment_span: Span) -> Span:
    """Return `segment_span` with its margins, in whole seconds as frame file names require."""
    start, end = segment_span
    return math.ceil(start - RETAINED_MARGIN), math.floor(end + RETAINED_MARGIN)


@dataclass(frozen=True)
class Strain:
    """Samples `values` at `rate` Hz from the GPS time `start`. Missing samples are NaN."""

    start: float
    rate: float
    values: FloatArray

    @property
    def duration(self) -> float:
        """The length, in seconds."""
        return self.values.size / self.rate

    @property
    def end(self) -> float:
        """The GPS time one sample after the last."""
        return self.start + self.duration

    def get_index(self, gps_time: float) -> int:
        """Return the index of the sample nearest to `gps_time`, which may be out of range."""
        return round((gps_time - self.start) * self.rate)

    def get_time(self, index: int) -> float:
        """Return the GPS time of the sample at `index`."""
        return self.start + index / self.rate

    def crop(self, first: int, stop: int) -> Self:
        """Return a view of the samples from index `first` up to `stop`, clipped to the series."""
        first = max(first, 0)
        values = self.values[first : max(stop, first)]
        return replace(self, start=self.get_time(first), values=values)
