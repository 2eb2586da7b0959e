"""Estimates the passband of any filter that was applied to strain, from the strain's spectrum.

An unfiltered ground-based detector's ASD rises from its minimum (the bucket), steeply towards low
frequencies (the seismic wall) and slowly towards high ones. A stopband is a range in which it falls
instead. The passband's edge is extrapolated from the width of that transition, so that a shallow
filter gets a wider margin than a steep one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chirpsieve.data.conditioning import compute_periodograms
from chirpsieve.data.preprocessing import MAX_ASD, MIN_ASD
from chirpsieve.data.strain import Strain
from chirpsieve.waveforms.approximant import compute_design_psd
from chirpsieve_kernels.arrays import BoolArray, FloatArray

# Seconds of data on either side of the reference time, and the range of Welch segment durations.
_HALF_SPAN = 60.0
_MIN_WELCH_DURATION, _MAX_WELCH_DURATION = 1, 4
# Strain at a lower sample rate (Hz) is not tested.
_MIN_RATE = 64
# The noise floor is a running median over this fraction of the frequency on either side, which
# removes lines and narrow holes but leaves a monotonic transition unchanged.
_MEDIAN_HALF_WIDTH = 0.1
# The floor's grid: its lowest frequency (Hz), and its step in ln tan(pi f / rate).
_MIN_FREQUENCY, _GRID_STEP = 3.0, 0.015
# A transition runs between these fractions of the passband's ASD.
_STOP_LEVEL, _HALF_LEVEL = 0.15, 0.5
# Distances from _HALF_LEVEL in transition widths: to the limit of an acceptable band, and to the
# passband's edge. A Butterworth filter's response there is about 0.85 and 0.97. The margins of a
# high-pass filter are larger because the noise's slope hides part of its transition.
_HIGH_PASS_MARGINS, _LOW_PASS_MARGINS = (1.3, 2.4), (0.7, 2.0)
# The running median of noisy bins raises a steep high-pass edge by up to this fraction.
_HIGH_PASS_TOLERANCE = 0.03
# In Hz: the highest passband edge of a high-pass, and the lowest stopband of a low-pass.
_MAX_HIGH_PASS, _MIN_LOW_PASS = 400.0, 60.0
# In Hz: the most sensitive range of current detectors, and a range on their low-frequency wall.
_BUCKET_RANGE, _WALL_RANGE = (60.0, 300.0), (15.0, 30.0)
# Relative to the bucket, no current detector's wall is below this fraction of the design curve's.
_MIN_WALL_RATIO = 0.6
# An attenuated wall ends where that fraction recovers to _RECOVERED_WALL_RATIO. A real wall is
# higher than the design curve's, so the limit and the edge are these multiples of that frequency.
_RECOVERED_WALL_RATIO, _WALL_EDGE_FACTORS = 0.8, (1.4, 1.8)
# Simulated noise may have no wall. Below the bucket, the range of its ln ASD is then less than this
# over the square root of the data's duration in seconds.
_MAX_FLAT_SPREAD = 4.5
# A low-pass filter that reaches _HALF_LEVEL above this fraction of the sample rate is the input's
# anti-aliasing filter. A band up to that fraction is accepted.
_ANTI_ALIASING_FRACTION = 0.4151
# A bucket below this ASD (1/sqrt(Hz)) is a future detector's, whose wall is at lower frequencies.
_MIN_CURRENT_ASD = 1.2e-24


@dataclass(frozen=True)
class Passband:
    """The range in which a filter's response is close to 1.

    Attributes:
        low: In Hz; 0 if no high-pass filter was detected.
        high: In Hz; infinite if no low-pass filter was detected.
        min_f_low: The lowest acceptable f_low (Hz). It is below `low` by the estimate's tolerance.
        max_f_high: The highest acceptable f_high (Hz), likewise above `high`.
    """

    low: float = 0.0
    high: float = math.inf
    min_f_low: float = 0.0
    max_f_high: float = math.inf


class _Edge(NamedTuple):
    """One end of a passband: the `limit` of an acceptable band and the `frequency` to use (Hz)."""

    limit: float
    frequency: float


_NO_HIGH_PASS, _NO_LOW_PASS = _Edge(0.0, 0.0), _Edge(math.inf, math.inf)


@dataclass(frozen=True)
class _NoiseFloor:
    """An `asd` (1/sqrt(Hz)) without lines, at `frequencies` (Hz), of strain sampled at `rate` Hz.

    `design_asd` is Advanced LIGO's design curve, `resolution` is the Welch bins' width in Hz, and
    `duration` is the strain's length in seconds.
    """

    frequencies: FloatArray
    asd: FloatArray
    design_asd: FloatArray
    rate: float
    resolution: float
    duration: float

    @property
    def above_wall_mask(self) -> BoolArray:
        """Whether each frequency is above the wall, or else in the highest octave."""
        return self.frequencies > min(_BUCKET_RANGE[0], float(self.frequencies[-1]) / 2)

    def get_slice(self, low: float, high: float) -> slice:
        """Return the indices of the frequencies from `low` to `high` (Hz)."""
        return slice(*np.searchsorted(self.frequencies, [low, high]).tolist())


def estimate_passband(
    strain: Strain, reference_time: float, notches: Sequence[tuple[float, float]] = ()
) -> Passband:
    """Return the passband of `strain`, which is unbounded where no filter is detected.

    Args:
        strain: A time series without gaps.
        reference_time: The GPS time around which data are used.
        notches: Ranges (Hz) that are not analysed, in which a stopband is ignored.
    """
    strain = strain.crop(
        strain.get_index(reference_time - _HALF_SPAN), strain.get_index(reference_time + _HALF_SPAN)
    )
    if strain.duration < 4 * _MIN_WELCH_DURATION or strain.rate < _MIN_RATE:
        return Passband()
    floor = _estimate_noise_floor(strain, notches)
    # Uncalibrated strain is refused during conditioning, with that cause.
    if not (floor.asd.all() and MIN_ASD < floor.asd[floor.above_wall_mask].max() < MAX_ASD):
        return Passband()
    low = _find_high_pass_edge(floor)
    high = _find_low_pass_edge(floor, low.frequency)
    low = max(low, _find_attenuated_wall_edge(floor, low.frequency, high.frequency))
    # The Welch window blurs an edge by two bins. The limits accept a band that ends exactly at a
    # brick-wall filter's cutoff, and the edges stay clear of it.
    blur = 2 * floor.resolution
    return Passband(
        low=float(np.ceil(low.frequency + blur)) if low.frequency else 0.0,
        high=float(np.floor(high.frequency - blur)),
        min_f_low=max(0, (1 - _HIGH_PASS_TOLERANCE) * low.limit - blur),
        max_f_high=high.limit + blur,
    )


def _estimate_noise_floor(strain: Strain, notches: Sequence[tuple[float, float]]) -> _NoiseFloor:
    # The off-source PSD cannot serve: it is high-pass filtered, and covers only the band.
    duration = min(strain.duration // 4, _MAX_WELCH_DURATION)
    bin_count = round(duration * strain.rate) // 2
    span = strain.start, strain.end - 1 / strain.rate
    periodograms = compute_periodograms(strain, [span], duration, duration / 2, bin_count)
    psd = np.median(periodograms, axis=0) / math.log(2)
    # On this grid, a digital Butterworth filter's stopband is a power law up to half the rate.
    first, last = np.log(np.tan(np.pi * np.array([_MIN_FREQUENCY / strain.rate, 0.49])))
    frequencies = np.arctan(np.exp(np.arange(first, last, _GRID_STEP))) * strain.rate / np.pi
    centers = np.rint(frequencies * duration).astype(int).clip(max=bin_count - 1)
    half_widths = np.maximum(np.rint(_MEDIAN_HALF_WIDTH * centers), 2).astype(int)
    half_widths = np.minimum(half_widths, np.minimum(centers, bin_count - 1 - centers))
    medians = [np.median(psd[i - n : i + n + 1]) for i, n in zip(centers, half_widths, strict=True)]
    asd = np.sqrt(medians)
    design_asd = np.sqrt(compute_design_psd("H1", frequencies))
    floor = _NoiseFloor(frequencies, asd, design_asd, strain.rate, 1 / duration, strain.duration)
    for low, high in notches:
        notch = floor.get_slice(low, high)
        asd[notch] = asd[max(notch.start - 1, 0) : notch.stop + 1].max()
    return floor


def _find_high_pass_edge(floor: _NoiseFloor) -> _Edge:
    """Return the edge above the highest stopband that lies below the passband."""
    f, asd = floor.frequencies, floor.asd
    # Ripples in the stopband of a low-pass filter are not a passband.
    relative_asd = asd / floor.design_asd
    min_relative_asd = 0.02 * relative_asd[floor.above_wall_mask].max()
    passband_asd = asd * (relative_asd > min_relative_asd) * (f < _MAX_HIGH_PASS)
    for index in reversed(range(floor.get_slice(0, _MAX_HIGH_PASS).stop)):
        peak = passband_asd[floor.get_slice(f[index], 3 * f[index])].max()
        if asd[index] < _STOP_LEVEL * peak:
            return _extrapolate_edge(floor, f[index:], asd[index:] / peak, _HIGH_PASS_MARGINS)
    return _NO_HIGH_PASS


def _find_low_pass_edge(floor: _NoiseFloor, low: float) -> _Edge:
    """Return the edge below the lowest stopband that lies above `low` (Hz)."""
    f, asd = floor.frequencies, floor.asd
    for index in range(floor.get_slice(0, max(_MIN_LOW_PASS, 1.1 * low)).stop, f.size):
        # The reference range stays off the wall where possible.
        start = max(f[index] / 4, min(f[index] / 2, _BUCKET_RANGE[0]), low)
        reference = floor.get_slice(start, max(f[index] / 1.5, 1.1 * start))
        next_octave = floor.get_slice(f[index], 2 * f[index])
        # The wall of an insensitive detector falls as steeply, but stays above the design curve.
        if (asd[next_octave] > floor.design_asd[next_octave]).all():
            continue
        if asd[index] < _STOP_LEVEL * np.median(asd[reference]):
            response = asd / _fit_shot_noise(floor, reference)
            edge = _extrapolate_edge(floor, f[index::-1], response[index::-1], _LOW_PASS_MARGINS)
            cutoff = _ANTI_ALIASING_FRACTION * floor.rate
            if f[index] > cutoff and np.interp(cutoff, f, response) > _HALF_LEVEL:
                return _Edge(max(edge.limit, cutoff), edge.frequency)
            return edge
    return _NO_LOW_PASS


def _fit_shot_noise(floor: _NoiseFloor, reference: slice) -> FloatArray:
    """Return a power law with an index from 0 to 1, fitted to the ASD at indices `reference`."""
    log_f, log_asd = np.log(floor.frequencies), np.log(floor.asd[reference])
    slope = np.clip(np.polyfit(log_f[reference], log_asd, 1)[0], 0, 1)
    return np.exp(np.median(log_asd - slope * log_f[reference]) + slope * log_f)


def _extrapolate_edge(
    floor: _NoiseFloor, frequencies: FloatArray, response: FloatArray, margins: tuple[float, float]
) -> _Edge:
    """Return the limit and the edge that are `margins` transition widths beyond _HALF_LEVEL.

    The `frequencies` (Hz) of the amplitude `response` run from a stopband into the passband.
    """
    stop = int(np.argmax(response >= min(_HALF_LEVEL, float(response.max())))) + 1
    warped = np.log(np.tan(np.pi * frequencies[:stop] / floor.rate))
    envelope = np.maximum.accumulate(response[:stop])
    at_stop, at_half = np.interp([_STOP_LEVEL, _HALF_LEVEL], envelope, warped)
    extrapolated = at_half + np.array(margins) * (at_half - at_stop)
    return _Edge(*(np.arctan(np.exp(extrapolated)) * floor.rate / np.pi).tolist())


def _find_attenuated_wall_edge(floor: _NoiseFloor, low: float, high: float) -> _Edge:
    """Return the edge of a high-pass filter that lowers the wall but leaves no stopband.

    `low` and `high` (Hz) are the edges that were found from stopbands.
    """
    f, asd = floor.frequencies, floor.asd
    bucket = floor.get_slice(_BUCKET_RANGE[0], min(_BUCKET_RANGE[1], high))
    wall = floor.get_slice(max(_WALL_RANGE[0], low), _WALL_RANGE[1])
    # With shorter Welch segments there are too few data for these thresholds.
    if floor.resolution > 1 / _MAX_WELCH_DURATION or not (asd[bucket].size and asd[wall].size):
        return _NO_HIGH_PASS
    bucket_asd = np.median(asd[bucket])
    below_bucket = asd[floor.get_slice(max(low, _WALL_RANGE[0] / 2), _BUCKET_RANGE[0])]
    is_flat = np.ptp(np.log(below_bucket)) < _MAX_FLAT_SPREAD / math.sqrt(floor.duration)
    ratio = asd / floor.design_asd / np.median(asd[bucket] / floor.design_asd[bucket])
    if bucket_asd < _MIN_CURRENT_ASD or is_flat or ratio[wall].min() > _MIN_WALL_RATIO:
        return _NO_HIGH_PASS
    min_index = wall.start + int(np.argmin(ratio[wall]))
    recovery = float(f[min_index + np.argmax(ratio[min_index:] > _RECOVERED_WALL_RATIO)])
    return _Edge(*(factor * recovery for factor in _WALL_EDGE_FACTORS))
