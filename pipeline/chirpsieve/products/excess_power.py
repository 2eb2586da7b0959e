"""The loudest wavelet in a whitened residual, and its p-value in Gaussian noise."""

import math
from functools import lru_cache

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.data.window import sample_window
from chirpsieve.models.wavelets.tiling import Tiling
from chirpsieve_kernels.arrays import BoolArray, ComplexArray, FloatArray, IntArray

# The noise that calibrates the test has this many bins, and is divided into this many intervals.
_SIMULATED_BIN_COUNT, _INTERVAL_COUNT = 2**16, 512
_WINDOW_SAMPLE_COUNT = 4096


def measure_excess_power(
    segment: Segment, detector_index: int, whitened: ComplexArray, q_max: float
) -> dict[str, float]:
    """The loudest tile's SNR, GPS time, frequency (Hz), Q and p-value.

    Args:
        segment: Gives the window and the frequency mask.
        detector_index: The detector's index in `segment`.
        whitened: The residual by bin, with unit variance in its real and imaginary parts.
        q_max: The tiles' highest quality factor.
    """
    mask = segment.frequency_mask[detector_index]
    tiling = Tiling(segment, detector_index, q_max)
    squared_snrs = tiling.compute_squared_snrs(whitened, mask.astype(float))
    rows, fractions = _locate_cells(tiling)
    loudest = int(np.argmax(squared_snrs * _is_searched(segment, fractions)))
    q_low, q_high, f_low, f_high = tiling.rows[rows[loudest], :4]
    low, high = segment.frequencies[mask][[0, -1]].tolist()
    # The taper attenuates the noise, so a given SNR is correspondingly rarer under it.
    window = np.maximum(sample_window(segment, _WINDOW_SAMPLE_COUNT), 0.1)
    tails = _compute_tail(squared_snrs[loudest] / window**2)
    tail = np.mean(tails * _is_searched(segment, np.arange(window.size) / window.size))
    expected_count = _measure_trials_per_bin(low, high, q_max) * mask.sum() * tail
    return {
        "snr": math.sqrt(squared_snrs[loudest]),
        "time": segment.start + float(fractions[loudest]) * segment.duration,
        "frequency": math.sqrt(f_low * f_high),
        "q": float(q_low + q_high) / 2,
        "p_value": -math.expm1(-expected_count),
    }


def _is_searched(segment: Segment, fractions: FloatArray) -> BoolArray:
    """Whether times, as `fractions` of `segment`, are clear of its ends.

    The window's leakage of loud lines concentrates at the ends, more so in longer segments.
    """
    margin = min(2 * segment.roll_off / segment.duration, 1 / 16)
    return np.minimum(fractions, 1 - fractions) >= margin


def _compute_tail(squared_snrs: FloatArray) -> FloatArray:
    """The unnormalised rate of noise peaks above `squared_snrs`, in a time-frequency field.

    On simulated noise this form holds to 10% for squared SNRs from 14 to 30.
    """
    squared_snrs = np.maximum(squared_snrs, 2)
    return squared_snrs * np.exp(-squared_snrs / 2)


@lru_cache
def _measure_trials_per_bin(low: float, high: float, q_max: float) -> float:
    """The normalisation of `_compute_tail`, measured on white noise from `low` to `high` (Hz).

    Peaks are a Poisson process in time, so the maxima of short intervals of one simulation give
    the rate for a segment of any length.
    """
    duration = _SIMULATED_BIN_COUNT / (high - low)
    noise = np.random.default_rng(0).standard_normal((1, 2 * _SIMULATED_BIN_COUNT)).view(complex)
    mask = np.ones(noise.shape, dtype=bool)
    segment = Segment(("H1",), 0.0, duration, 0.0, 0.0, round(low * duration), noise, mask)
    tiling = Tiling(segment, 0, q_max)
    maxima = np.zeros(_INTERVAL_COUNT)
    intervals = (_locate_cells(tiling)[1] * _INTERVAL_COUNT).astype(int)
    squared_snrs = tiling.compute_squared_snrs(noise[0], np.ones(_SIMULATED_BIN_COUNT))
    np.maximum.at(maxima, intervals, squared_snrs)
    return float(_INTERVAL_COUNT / (_compute_tail(maxima).mean() * _SIMULATED_BIN_COUNT))


def _locate_cells(tiling: Tiling) -> tuple[IntArray, FloatArray]:
    """Each cell's row in `tiling`, and its central time as a fraction of the segment."""
    counts = tiling.rows[:, 4].astype(int)
    rows = np.repeat(np.arange(counts.size), counts)
    return rows, np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
