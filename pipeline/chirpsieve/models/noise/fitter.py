"""A short MCMC fit of one detector's spectrum to a fixed periodogram."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from chirpsieve.models.noise.sampler import SpectrumSampler
from chirpsieve.models.noise.spectrum import WIDE_BOUND, DetectorSpectrum
from chirpsieve.models.noise.state import NO_LINES, SpectrumState
from chirpsieve.moves.context import MoveContext
from chirpsieve_kernels.arrays import FloatArray

# From this duration (s), a segment resolves the errors of the off-source continuum.
_DENSE_KNOTS_DURATION = 100
_ITERATION_COUNT, _DENSE_KNOTS_ITERATION = 40, 16
# The first iterations fit lines alone. Otherwise the spline would bend to reach them.
_LINE_ONLY_ITERATIONS = 4


@dataclass(frozen=True)
class SpectrumFit:
    """The last `state`, and the geometric means (1/Hz) of the `psd` and of its `continuum`."""

    state: SpectrumState
    psd: FloatArray
    continuum: FloatArray


def fit_spectrum(
    sampler: SpectrumSampler,
    periodogram: FloatArray,
    weight: float,
    rng: Generator,
    initial: SpectrumState | None = None,
) -> SpectrumFit:
    """Sample a spectrum, and average the second half of the samples.

    Args:
        sampler: Holds the spectrum's prior.
        periodogram: In 1/Hz, by bin of the band.
        weight: The number of independent periodograms that it is worth.
        rng: Drives the sampler.
        initial: An earlier fit. By default, the prior's centre with no lines.
    """
    spectrum, context = sampler.spectrum, MoveContext(1.0, rng)
    state = initial or SpectrumState(spectrum.create_central_knots(), NO_LINES)
    log_sums = np.zeros((2, periodogram.size))
    bin_width = spectrum.frequencies[1] - spectrum.frequencies[0]
    uses_dense_knots = initial and bin_width < 1 / _DENSE_KNOTS_DURATION
    # A long segment splits each loud line into several, and line births are aimed with this fit.
    steps_per_line = max(10, sampler.steps_per_line // 2)
    for iteration in range(_ITERATION_COUNT):
        if uses_dense_knots and iteration == _DENSE_KNOTS_ITERATION:
            state = state._replace(knots=_create_dense_knots(spectrum, periodogram, state))
        knot_steps = 100 * (1 + len(state.knots) // 8) if uses_dense_knots else 100
        sampler.load_state(state, weight * periodogram, weight)
        sampler.update_knots(context, 0 if iteration < _LINE_ONLY_ITERATIONS else knot_steps)
        sampler.update_lines(context, 300 + steps_per_line * len(state.lines))
        state = sampler.get_state()
        if iteration >= _ITERATION_COUNT // 2:
            continuum = state._replace(lines=NO_LINES)
            log_sums += np.log([spectrum.compute_psd(state), spectrum.compute_psd(continuum)])
    return SpectrumFit(state, *np.exp(log_sums / (_ITERATION_COUNT - _ITERATION_COUNT // 2)))


def _create_dense_knots(
    spectrum: DetectorSpectrum, periodogram: FloatArray, state: SpectrumState
) -> FloatArray:
    """As many knots as the prior allows, each at the level of the nearby `periodogram`.

    A very long segment can need a narrow bump, whose three knots are almost never born one at a
    time. Unneeded knots die quickly.
    """
    frequencies, (grid, means) = spectrum.frequencies, spectrum.create_central_knots(stride=1).T
    continuum = spectrum.compute_psd(state._replace(lines=NO_LINES))
    psd = spectrum.compute_psd(state)
    is_continuum = spectrum.frequency_mask * (psd < 1.1 * continuum)
    nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, frequencies)
    # Ten pseudo-counts keep a knot whose bins are mostly lines at its current level.
    power, counts = (
        10 + np.bincount(nearest, x) for x in (is_continuum * periodogram / psd, is_continuum)
    )
    current = np.interp(grid, frequencies, np.log(continuum) - spectrum.prior.baseline)
    offsets = current + np.log(power / counts) - means
    return np.column_stack([grid, means + np.clip(offsets, -0.99 * WIDE_BOUND, 0.99 * WIDE_BOUND)])
