"""The reference implementation of the arches' strain, and the time grid that defines it."""

import math

import numpy as np
from scipy import fft

from chirpsieve.config.models import MAX_ARCH_FREQUENCY
from chirpsieve.data.segment import Segment
from chirpsieve.data.window import evaluate_window
from chirpsieve.models.arches.state import FIRST_COEFFICIENT, Arches
from chirpsieve.waveforms.formulas import compute_hann_ramp
from chirpsieve_kernels.arches.grid import (
    KNEE_FREQUENCY,
    MAX_FOURIER_MODES,
    MAX_MODULATION_MODES,
    TAPER_FRACTION,
)
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# In Hz: the approximate sample rate of arches, and the frequency above which they have no power.
_SAMPLE_RATE, _CUTOFF = 1.6 * MAX_ARCH_FREQUENCY, MAX_ARCH_FREQUENCY + 8


def count_arch_samples(segment: Segment) -> int:
    """The number of evenly spaced times over `segment` at which arches are sampled."""
    return fft.next_fast_len(math.ceil(_SAMPLE_RATE * segment.duration), real=True)


def count_arch_bins(segment: Segment) -> int:
    """The number of bins of `segment` below the arches' cutoff."""
    return int(np.searchsorted(segment.frequencies, _CUTOFF))


def compute_reference_arch_strain(
    arches: Arches, segment: Segment, padding: float = 0
) -> ComplexArray:
    """The Fourier transform (strain / Hz) of windowed `arches`, from 0 Hz up to their cutoff.

    It is taken over `segment` and `padding` seconds either side.
    """
    duration = segment.duration + 2 * padding
    count = round(count_arch_samples(segment) * duration / segment.duration)
    times = np.arange(count) * (duration / count) - padding
    frequencies = np.arange(count) / duration
    total = np.zeros(count, dtype=complex)
    for index, track in enumerate(arches.tracks):
        center, half_duration, _, spectral_index, fundamental = track[: FIRST_COEFFICIENT + 1]
        _, harmonic, order, amplitude, phi = arches.terms[arches.terms[:, 0] == index].T[..., None]
        inside, series = np.abs(times - center) < half_duration, np.zeros(count, dtype=complex)
        u = (times[inside] - center) / half_duration
        taper = compute_hann_ramp((1 - np.abs(u)) / TAPER_FRACTION)
        envelope = amplitude * np.cos(order * np.pi * (u + 1) / 2) * taper
        carrier = np.exp(1j * (harmonic * _compute_phase(track, u * half_duration) + phi))
        scale = (harmonic * fundamental) ** spectral_index
        series[inside] = (scale * envelope * carrier).sum(axis=0)
        spectrum = fft.fft(evaluate_window(segment, times) * series)
        total += spectrum / np.hypot(frequencies, KNEE_FREQUENCY) ** spectral_index
    return total[frequencies < _CUTOFF] * duration / count / 2


def _compute_phase(track: FloatArray, times: FloatArray) -> FloatArray:
    """The fundamental's phase (rad) at `times` (s) from the centre of `track`."""
    _, half_duration, modulation_frequency, _, *coefficients = track
    modes, modulations = np.split(coefficients, [MAX_FOURIER_MODES])
    orders = np.arange(MAX_FOURIER_MODES + 1)
    cosines = np.cos(orders[:, None] * np.pi / 2 * (times / half_duration + 1))
    slow_phase = -4 * half_duration * (modes / orders[1:]) @ cosines[1:]
    a, b = modulations.reshape(-1, 2).T @ cosines[:MAX_MODULATION_MODES] / modulation_frequency
    angle = 2 * np.pi * modulation_frequency * times
    return slow_phase + a * np.cos(angle) + b * np.sin(angle)
