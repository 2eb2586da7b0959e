"""Anderson-Darling tests of a whitened residual against the unit normal, band by band."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import fft
from scipy.special import log_ndtr

from chirpsieve.data.segment import Segment
from chirpsieve.data.window import sample_window
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

_MIN_BINS_PER_BAND = 32
# Time samples are tested where the window is at least this.
_MIN_WINDOW_VALUE = 0.95


def compute_anderson_darling(values: FloatArray) -> float:
    """A^2 of `values` against the unit normal. Nothing is fitted, so a wrong variance raises it."""
    z, n = np.sort(values), values.size
    return float(-n - (2 * np.arange(n) + 1) @ (log_ndtr(z) + log_ndtr(-z[::-1])) / n)


def compute_anderson_darling_p_value(statistic: float) -> float:
    """The asymptotic probability that A^2 exceeds `statistic`.

    A^2 is then a sum of chi-squares with weights 1 / (j (j + 1)), whose tail Smirnov's formula
    gives as an alternating sum of integrals between those weights' inverses.
    """
    j = np.arange(1, 80, 2)[:, None]
    angle = np.pi * (np.arange(64) + 0.5) / 64
    x = (j + 1) * (j + 1 - np.cos(angle))
    determinant = np.abs(np.cos(np.pi * np.sqrt(x + 0.25))) / (np.pi * x)
    terms = (j + 1) * np.sin(angle) * np.exp(-statistic * x / 2) / (x * np.sqrt(determinant))
    return float(np.clip(terms.mean(axis=1) @ (-1.0) ** np.arange(j.size), 0, 1))


def measure_normality(
    segment: Segment, detector_index: int, whitened: ComplexArray
) -> dict[str, Any]:
    """Test the whole band and then each octave, with a Bonferroni correction of the p-value.

    Args:
        segment: Gives the window and the frequency mask.
        detector_index: The detector's index in `segment`.
        whitened: The residual by bin, with unit variance in its real and imaginary parts.
    """
    mask = segment.frequency_mask[detector_index]
    f, whitened = segment.frequencies[mask], whitened[mask]
    edges = [0]
    for edge in np.searchsorted(f, 2.0 ** np.arange(3, 14)):
        if min(edge - edges[-1], f.size - edge) >= _MIN_BINS_PER_BAND:
            edges.append(int(edge))
    bands: list[dict[str, Any]] = []
    for first, stop in dict.fromkeys([(0, f.size), *pairwise([*edges, f.size])]):
        # The window correlates neighbouring bins, but leaves times independent. Removing a notch
        # shifts the bins above it in frequency, which moves nothing in time.
        window = sample_window(segment, stop - first)
        # A^2 is sensitive to the series' mean, which is its zero-frequency bin. At the band's edge
        # that bin would have lost half of its leakage, and the test would be conservative.
        series = fft.ifft(fft.ifftshift(whitened[first:stop]), norm="ortho")
        is_flat = window >= _MIN_WINDOW_VALUE
        series = series[is_flat] / window[is_flat]
        values = np.concatenate([series.real, series.imag])
        statistic = compute_anderson_darling(values)
        bands.append(
            {
                "band": [float(f[first]), float(f[stop - 1])],
                "variance": float(np.mean(values**2)),
                "statistic": statistic,
                "p_value": compute_anderson_darling_p_value(statistic),
            }
        )
    min_p_value = min(band["p_value"] for band in bands)
    return {"p_value": min(1.0, len(bands) * min_p_value), "bands": bands}
