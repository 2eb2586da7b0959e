"""The frequency-domain data that the models fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chirpsieve_kernels.arrays import BoolArray, ComplexArray, FloatArray


def compute_window_power(duration: float, roll_off: float) -> float:
    """Return the mean square of a Tukey window of `duration` (s) with tapers of `roll_off` (s)."""
    return 1 - 1.25 * roll_off / duration


@dataclass(frozen=True)
class Segment:
    """Windowed strain on consecutive frequency bins that cover every detector's band.

    Attributes:
        detectors: The detectors' names.
        start: In GPS seconds.
        duration: In seconds.
        roll_off: Seconds of Tukey taper at each end.
        trigger_time: In GPS seconds.
        first_bin: The frequency of the first bin, in units of 1 / `duration`.
        strain: The Fourier transform (strain / Hz), by detector and bin.
        frequency_mask: Whether a bin is analysed, by detector and bin.
    """

    detectors: tuple[str, ...]
    start: float
    duration: float
    roll_off: float
    trigger_time: float
    first_bin: int
    strain: ComplexArray
    frequency_mask: BoolArray

    @cached_property
    def frequencies(self) -> FloatArray:
        """Each bin's frequency, in Hz."""
        return (self.first_bin + np.arange(self.bin_count)) / self.duration

    @property
    def bin_count(self) -> int:
        """The number of frequency bins."""
        return self.strain.shape[1]

    @property
    def trigger_offset(self) -> float:
        """Seconds from the start to the trigger."""
        return self.trigger_time - self.start

    @property
    def window_power(self) -> float:
        """The mean square of the window."""
        return compute_window_power(self.duration, self.roll_off)

    @cached_property
    def band_slices(self) -> list[slice]:
        """Each detector's bins from its first analysed one to its last, notches included."""
        analyzed_bins = map(np.flatnonzero, self.frequency_mask)
        return [slice(int(bins[0]), int(bins[-1]) + 1) for bins in analyzed_bins]

    def compute_weights(self, psd: FloatArray) -> FloatArray:
        """Return the inner product's weights 4 / (T S) for `psd` (1/Hz), zero in masked bins."""
        return (4 / self.duration) * self.frequency_mask / psd
