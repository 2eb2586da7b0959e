"""Fiducial waveforms for a binary's harmonics, and how finely the ratios to them are sampled.

Harmonic m passes f when the dominant one passes 2 f / m, with m / 2 times its phase. So one
aligned-spin waveform gives every fiducial harmonic. The ratios hold the rest, precession included.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import INTRINSIC
from chirpsieve.waveforms.formulas import SOLAR_MASS_SECONDS
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

_SAMPLE_COUNT = 400
# In Hz: the finite difference of the phase that gives the time to the merger.
_FREQUENCY_STEP = 1e-5
# A ratio's phase derivative without precession, in radians per e-fold of frequency, in the inspiral
# and in the ringdown; and the ends of the merger between them, as frequency times total mass.
_ALIGNED_PHASE_RATES, _MERGER_RANGE = (3.0, 13.0), (0.03, 0.07)
# The extra derivative for a binary far along the posterior's ridge, at the frequency below which
# lies this fraction of the squared SNR. At lower frequencies it grows as the chirp's phase does.
_RIDGE_PHASE_RATE, _EARLY_SNR_FRACTION = 7.0, 0.1


@dataclass(frozen=True)
class FiducialHarmonics:
    """The fiducial waveforms of one binary.

    Attributes:
        waveforms: By harmonic and bin.
        density: By bin, the fraction of the squared SNR.
        phase_scale: By bin, the width (Hz) over which a ratio's phase changes by one radian. It is
            wider where there is little signal, since errors there matter less.
    """

    waveforms: ComplexArray
    density: FloatArray
    phase_scale: FloatArray


def create_fiducial_harmonics(
    space: BinarySpace, weights: FloatArray, fiducial: FloatArray
) -> FiducialHarmonics:
    """For the source vector `fiducial` in `space`, under the inner product's `weights`."""
    f = space.segment.frequencies
    samples = np.geomspace(0.39 * f[0], 2.01 * f[-1], _SAMPLE_COUNT)
    waveform, shifted = (
        space.aligned_space.create_face_on_waveform(x)(*fiducial[INTRINSIC])
        for x in (samples, samples + _FREQUENCY_STEP)
    )
    amplitude = np.abs(waveform) * samples ** (7 / 6)
    chirp_times = np.angle(shifted * waveform.conj()) / (2 * np.pi * _FREQUENCY_STEP)
    # Where the amplitude vanishes, the phase is extrapolated linearly.
    last = np.flatnonzero((amplitude > 1e-4 * amplitude.max()) & (shifted != 0))[-1]
    chirp_times[last:] = chirp_times[last]
    cycles = CubicSpline(samples, chirp_times).antiderivative()
    waveforms = np.array(
        [
            f ** (-7 / 6) * np.exp(1j * np.pi * order * cycles(2 * f / order))
            for order in space.approximant.orders
        ]
    )

    in_segment = chirp_times < space.merger_offset
    # The floor is for a fiducial binary that has no power in the band.
    power = (amplitude / amplitude.max()) ** 2 * in_segment + 1e-12
    # The fourth harmonic is weak, but reaches twice the frequency of the dominant one.
    power = np.interp(f, samples, power) + 1e-3 * np.interp(f / 2, samples, power)
    density = weights.sum(axis=0) * f ** (-7 / 3) * power
    relevance = _compute_unimodal_envelope(density * f)
    density /= density.sum()
    early_frequency = f[np.searchsorted(np.cumsum(density), _EARLY_SNR_FRACTION)]
    ridge_rate = _RIDGE_PHASE_RATE * (f / early_frequency) ** (-5 / 3)
    phase_rate = _estimate_phase_rate(space, fiducial) + ridge_rate
    return FiducialHarmonics(waveforms, density, f / phase_rate * (relevance + 1e-4) ** (-1 / 8))


def _compute_unimodal_envelope(values: FloatArray) -> FloatArray:
    """The lowest curve with one peak that covers `values`, relative to that peak."""
    rising, falling = np.maximum.accumulate(values), np.maximum.accumulate(values[::-1])[::-1]
    return np.minimum(rising, falling) / values.max()


def _estimate_phase_rate(space: BinarySpace, fiducial: FloatArray) -> FloatArray:
    """By bin, a ratio's approximate phase derivative, in radians per e-fold of frequency."""
    binary = space.convert_to_named(fiducial)
    m1, m2 = binary["mass_1"], binary["mass_2"]
    cubed_speed = np.pi * (m1 + m2) * SOLAR_MASS_SECONDS * space.segment.frequencies
    spin = max(space.spin_max[0] * m1 / m2, space.spin_max[1] * m2 / m1)
    spin_over_orbit = space.is_precessing * spin * np.cbrt(cubed_speed)
    precession = 5 / 192 * (4 + 3 * m2 / m1) / cubed_speed * np.hypot(1, spin_over_orbit)
    # A narrow precession cone counts for less. Cubic interpolation errs as the rate's fourth power.
    precession *= np.minimum(spin_over_orbit, 1) ** 0.25
    return precession + np.interp(cubed_speed / np.pi, _MERGER_RANGE, _ALIGNED_PHASE_RATES)
