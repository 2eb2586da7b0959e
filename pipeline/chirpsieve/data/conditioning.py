"""Filtering, windowing and Fourier transformation of a time series.

Each detector is cropped and transformed on its own sample grid and at its own rate. Keeping only
the band's bins is then an ideal resampling: flat, with no aliasing and no delay.
"""

from dataclasses import replace

import numpy as np
from scipy import signal

from chirpsieve.data.segment import compute_window_power
from chirpsieve.data.strain import Span, Strain
from chirpsieve.data.window import compute_tukey_window
from chirpsieve.errors import InputError
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# Seconds on either side of the segment from which the off-source PSD is estimated.
OFF_SOURCE_DURATION = 64.0
# The edges of the high-pass filter's stopband and passband, as fractions of f_low.
_STOPBAND_EDGE, _PASSBAND_EDGE = 0.65, 0.95
_ATTENUATION_DB = 110


def crop_to_contiguous_data(strain: Strain, start: float, duration: float, key: str) -> Strain:
    """Return a segment with as much off-source data as adjoins it without a gap.

    Args:
        strain: The detector's time series.
        start: The segment's start, in GPS seconds.
        duration: The segment's length, in seconds.
        key: The config key to name if the segment itself is not covered or has a gap.
    """
    sample_count = duration * strain.rate
    if abs(sample_count - round(sample_count)) > 1e-6:
        raise InputError(
            f"segment.duration: {duration:g} s is not a whole number of samples "
            f"at {strain.rate:g} Hz"
        )
    cropped = strain.crop(
        strain.get_index(start - OFF_SOURCE_DURATION),
        strain.get_index(start + duration + OFF_SOURCE_DURATION),
    )
    first = cropped.get_index(start)
    stop = first + round(sample_count)
    if first < 0 or stop > cropped.values.size:
        raise InputError(f"{key}: the data do not cover GPS {start:.4f} to {start + duration:.4f}")
    # Three consecutive zeros are padding or gating, not noise.
    is_zero = cropped.values == 0
    invalid_indices = np.flatnonzero(
        ~np.isfinite(cropped.values) | (is_zero & np.roll(is_zero, 1) & np.roll(is_zero, -1))
    )
    in_segment = invalid_indices[(invalid_indices >= first) & (invalid_indices < stop)]
    if in_segment.size:
        gap_start = cropped.get_time(int(in_segment[0]))
        gap_end = cropped.get_time(int(in_segment[-1]) + 1)
        raise InputError(
            f"{key}: the segment has a gap, NaN or zeros "
            f"between GPS {gap_start:.4f} and {gap_end:.4f}"
        )
    return cropped.crop(
        int(invalid_indices[invalid_indices < first].max(initial=-1)) + 1,
        int(invalid_indices[invalid_indices >= stop].min(initial=cropped.values.size)),
    )


def apply_high_pass(strain: Strain, f_low: float) -> tuple[Strain, float]:
    """Filter `strain` with a zero-phase high-pass filter that passes `f_low` (Hz).

    Returns the filtered series, and the duration (s) of the filter's transient at each end.
    """
    transition_width = (_PASSBAND_EDGE - _STOPBAND_EDGE) * f_low / (strain.rate / 2)
    tap_count, beta = signal.kaiserord(_ATTENUATION_DB, transition_width)
    half_length = tap_count // 2
    cutoff = (_PASSBAND_EDGE + _STOPBAND_EDGE) / 2 * f_low
    taps = signal.firwin(
        2 * half_length + 1, cutoff, window=("kaiser", beta), pass_zero=False, fs=strain.rate
    )
    padded = np.pad(strain.values, half_length, mode="reflect", reflect_type="odd")
    filtered = replace(strain, values=signal.oaconvolve(padded, taps, mode="valid"))
    return filtered, half_length / strain.rate


def compute_windowed_transform(
    strain: Strain, start: float, duration: float, roll_off: float
) -> ComplexArray:
    """Return the Tukey-windowed Fourier transform (strain / Hz) of part of a time series.

    Args:
        strain: The time series.
        start: The GPS time at which the window starts and to which the phases refer.
        duration: The window's length, in seconds.
        roll_off: Seconds of taper at each end.
    """
    first, sample_count = strain.get_index(start), round(duration * strain.rate)
    window = compute_tukey_window(np.arange(sample_count) / strain.rate, duration, roll_off)
    spectrum = np.fft.rfft(strain.values[first : first + sample_count] * window) / strain.rate
    grid_offset = (strain.start - start) + first / strain.rate
    return spectrum * np.exp(-2j * np.pi * np.arange(spectrum.size) / duration * grid_offset)


def compute_periodograms(
    strain: Strain, spans: list[Span], welch_duration: float, roll_off: float, bin_count: int
) -> FloatArray:
    """Return the periodograms (1/Hz) of half-overlapping Welch segments, one per row.

    Args:
        strain: The time series.
        spans: The GPS spans to divide into Welch segments.
        welch_duration: The length of each Welch segment, in seconds.
        roll_off: Seconds of taper at each end of a Welch segment.
        bin_count: The number of frequency bins to keep, from 0 Hz.
    """
    transforms = np.array(
        [
            compute_windowed_transform(strain, start, welch_duration, roll_off)[:bin_count]
            for low, high in spans
            for start in np.arange(low, high - welch_duration + 1e-6, welch_duration / 2)
        ]
    )
    window_power = compute_window_power(welch_duration, roll_off)
    return 2 * np.abs(transforms) ** 2 / (welch_duration * window_power)
