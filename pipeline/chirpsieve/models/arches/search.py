"""A matched-filter search for the apexes of arches, at a cost linear in the segment's duration."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from chirpsieve.data.segment import Segment
from chirpsieve.models.arches.reference import count_arch_bins, count_arch_samples
from chirpsieve_kernels.arrays import ComplexArray

# Templates have Gaussian envelopes of these widths (s), and parabolic frequency tracks.
_TEMPLATE_WIDTHS = (0.25, 0.4, 0.6)
# The highest curvature (Hz/s^2), and the templates' spacing in cycles at one width from the apex.
_MAX_CURVATURE, _TEMPLATE_SPACING = 60.0, 0.1


@dataclass(frozen=True)
class Apex:
    """At t seconds from `time`, the frequency (Hz) is `frequency` - `curvature` t^2."""

    snr: float
    time: float
    frequency: float
    curvature: float


def find_apexes(
    segment: Segment,
    whitened: ComplexArray,
    band: tuple[float, float],
    min_snr: float,
    min_separation: float,
) -> list[Apex]:
    """The apexes in one detector, the loudest first.

    Args:
        segment: Gives the bins.
        whitened: The data by bin, with unit variance in the real and in the imaginary part.
        band: The range (Hz) of an apex.
        min_snr: The threshold.
        min_separation: The seconds within which a louder apex suppresses another.
    """
    sample_count, bin_count = count_arch_samples(segment), count_arch_bins(segment)
    spectrum = np.pad(whitened[:bin_count], (segment.first_bin, 0)).astype(np.complex64)
    series, rate = fft.ifft(spectrum, sample_count, norm="ortho"), sample_count / segment.duration
    candidates: list[Apex] = []
    for width in _TEMPLATE_WIDTHS:
        half_length = round(2.5 * width * rate)
        offsets = np.arange(-half_length, half_length + 1)
        centers = np.arange(0, sample_count, round(width * rate / 8))
        times, fft_size = offsets / rate, fft.next_fast_len(4 * half_length)
        frames = series.take(centers[:, None] + offsets, mode="wrap")
        frequencies = np.arange(fft_size) * rate / fft_size
        in_band = (frequencies >= band[0]) & (frequencies <= band[1])
        for curvature in np.arange(0, _MAX_CURVATURE, 3 * _TEMPLATE_SPACING / width**3):
            template = np.exp(-((times / width) ** 2) / 2 + 2j * np.pi * curvature * times**3 / 3)
            template = (template / np.linalg.norm(template)).astype(np.complex64)
            snrs = np.abs(fft.fft(frames * template, fft_size)) * in_band
            peaks = snrs.max(axis=1)
            candidates += [
                Apex(float(peaks[i]), centers[i] / rate, frequencies[snrs[i].argmax()], curvature)
                for i in np.flatnonzero(peaks > min_snr)
            ]
    apexes: list[Apex] = []
    for apex in sorted(candidates, key=lambda apex: -apex.snr):
        if all(abs(apex.time - other.time) > min_separation for other in apexes):
            apexes.append(apex)
    return apexes
