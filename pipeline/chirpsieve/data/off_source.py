"""A Welch estimate of a detector's PSD that is robust against glitches."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d

from chirpsieve.data.conditioning import compute_periodograms
from chirpsieve.data.segment import Segment
from chirpsieve.data.strain import Strain
from chirpsieve_kernels.arrays import BoolArray, FloatArray

_MAX_WELCH_DURATION = 4.0
_MIN_WELCH_SEGMENTS = 4
# A periodogram is excluded wherever its power, summed over _SMOOTHING_BINS, exceeds the median
# by _OUTLIER_FACTOR.
_SMOOTHING_BINS = 13
_OUTLIER_FACTOR = 2.0


@dataclass(frozen=True)
class OffSourcePsd:
    """The periodograms of Welch segments and their robust mean, over one detector's band.

    Attributes:
        welch_duration: The length of each Welch segment, in seconds.
        roll_off: Seconds of taper at each end of a Welch segment.
        frequencies: In Hz.
        frequency_mask: Whether each frequency is analysed.
        periodograms: In 1/Hz, by Welch segment and frequency.
        psd: The robust mean, in 1/Hz.
        is_off_source: False if the input was too short, so that the Welch segments come from the
            analysis segment itself.
    """

    welch_duration: float
    roll_off: float
    frequencies: FloatArray
    frequency_mask: BoolArray
    periodograms: FloatArray
    psd: FloatArray
    is_off_source: bool

    @property
    def independent_count(self) -> float:
        """The effective number of independent periodograms, given that they overlap by half."""
        return (len(self.periodograms) + 1) / 2

    def interpolate(self, frequencies: FloatArray) -> FloatArray:
        """Return the PSD (1/Hz), interpolated linearly to `frequencies` (Hz)."""
        return np.interp(frequencies, self.frequencies, self.psd)


def estimate_off_source_psd(
    filtered: Strain, transient_duration: float, segment: Segment, detector_index: int
) -> OffSourcePsd:
    """Estimate one detector's PSD from the data around the analysis segment.

    Args:
        filtered: Contiguous, high-pass filtered strain that contains the segment.
        transient_duration: Seconds at each end of `filtered` to exclude.
        segment: The analysis segment. Its strain is not used.
        detector_index: The detector's index in `segment`.
    """
    end = segment.start + segment.duration
    spans = [
        (filtered.start + transient_duration, segment.start),
        (end, filtered.end - transient_duration),
    ]
    welch_duration = min(float(int(segment.duration)), _MAX_WELCH_DURATION)
    welch_count = sum(max(0, int(2 * (high - low) / welch_duration) - 1) for low, high in spans)
    is_off_source = welch_count >= _MIN_WELCH_SEGMENTS
    if not is_off_source:
        spans = [(segment.start, end)]
        welch_duration = min(max(1.0, segment.duration // 4), _MAX_WELCH_DURATION)
    # Matching the segment's taper gives lines and the low-frequency wall the same leakage.
    roll_off = min(segment.roll_off, welch_duration / 2)
    band_slice = segment.band_slices[detector_index]
    band = segment.frequencies[band_slice]
    first_bin, last_bin = np.floor(band[0] * welch_duration), np.ceil(band[-1] * welch_duration)
    bins = np.arange(first_bin, last_bin + 1).astype(int)
    periodograms = compute_periodograms(filtered, spans, welch_duration, roll_off, bins[-1] + 1)
    periodograms = periodograms[:, bins]
    smoothed = convolve1d(periodograms, np.ones(_SMOOTHING_BINS), axis=1)
    is_inlier = smoothed <= _OUTLIER_FACTOR * np.median(smoothed, axis=0)
    psd = np.average(periodograms, axis=0, weights=is_inlier)
    frequencies = bins / welch_duration
    mask = np.interp(frequencies, band, segment.frequency_mask[detector_index, band_slice]) > 0.99
    return OffSourcePsd(
        welch_duration, roll_off, frequencies, mask, periodograms, psd, is_off_source
    )
