"""Whitened strain in the time domain."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from chirpsieve.data.segment import Segment
from chirpsieve.waveforms.formulas import compute_hann_ramp
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# Hz: enough for smooth curves at the frequencies where detectors are most sensitive.
_PLOT_RATE = 2048
# Hz over which the band's lower edge is tapered: a sharp edge makes a loud glitch ring for seconds.
_TAPER_WIDTH = 3.0


def choose_sample_count(segment: Segment) -> int:
    """The samples over `segment`, at a power-of-two rate that covers its band and plots well."""
    f_max = (segment.first_bin + segment.bin_count) / segment.duration
    rate = 2 ** math.ceil(math.log2(max(2 * f_max, min(4 * f_max, _PLOT_RATE))))
    return math.ceil(rate * segment.duration)


@dataclass(frozen=True)
class Whitener:
    """Converts Fourier transforms to series of `sample_count` samples, whitened by `psds` (1/Hz).

    Noise has unit variance in the window's flat part; the series tapers with the window.
    """

    segment: Segment
    psds: FloatArray
    sample_count: int

    @property
    def rate(self) -> float:
        """The series' sample rate in Hz."""
        return self.sample_count / self.segment.duration

    @cached_property
    def _gain(self) -> FloatArray:
        segment, f = self.segment, self.segment.frequencies
        taper = np.array(
            [compute_hann_ramp((f - f[band.start]) / _TAPER_WIDTH) for band in segment.band_slices]
        )
        effective_bins = np.sum(segment.frequency_mask * taper**2, axis=1, keepdims=True)
        return taper * np.sqrt(segment.compute_weights(self.psds) / (4 * effective_bins))

    def whiten(self, strain: ComplexArray) -> FloatArray:
        """`strain` (1/Hz, by detector and bin) as single-precision series, by detector."""
        series = np.zeros((len(strain), self.sample_count), dtype=np.float32)
        spectrum = np.zeros(self.sample_count // 2 + 1, dtype=np.complex64)
        band = spectrum[self.segment.first_bin :][: self.segment.bin_count]
        for index in np.flatnonzero(strain.any(axis=1)):
            band[:] = strain[index] * self._gain[index]
            series[index] = fft.irfft(spectrum, self.sample_count, norm="forward")
        return series
