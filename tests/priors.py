"""Draws from the priors as the docs define them, independently of the kernels' prior code."""

from functools import cache

import numpy as np
from scipy.integrate import cumulative_trapezoid

from chirpsieve.models.arches import prior as arch_prior
from chirpsieve.models.arches.state import Arches
from chirpsieve.models.binary.state import CHIRP_MASS, DISTANCE, MASS_RATIO, SPIN_1, SPIN_2
from chirpsieve.models.noise.spectrum import WIDE_BOUND
from chirpsieve.models.noise.state import SpectrumState
from chirpsieve.models.wavelets.prior import MIN_Q, SNR_PEAK
from chirpsieve.waveforms.formulas import compute_component_masses
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain


@cache
def tabulate_source_frame_prior():
    """Return luminosity distances (Mpc) and the unnormalised CDF of the source-frame prior."""
    z = np.expm1(np.linspace(0, 2.2, 40_000) ** 2)
    slope = 299792.458 / 67.9 / np.sqrt(0.3065 * (1 + z) ** 3 + 0.6935)
    comoving = cumulative_trapezoid(slope, z, initial=0)
    return (1 + z) * comoving, cumulative_trapezoid(1 / (1 + z), comoving**3, initial=0)


def draw_distance(rng, settings):
    """Draw a luminosity distance (Mpc) from the prior of the config section `settings`."""
    bounds = np.array(settings.luminosity_distance)
    if settings.distance_prior == "euclidean":
        return np.cbrt(rng.uniform(*bounds**3))
    distances, cdf = tabulate_source_frame_prior()
    return np.interp(rng.uniform(*np.interp(bounds, distances, cdf)), cdf, distances)


def draw_binary(rng, space):
    """Draw a source vector of `space`, with the masses, aligned spins and distance of its prior."""
    source, low, high = space.draw_uniform(rng), space.lower_bounds, space.upper_bounds
    max_mass = compute_component_masses(high[CHIRP_MASS], low[MASS_RATIO])[0]
    m2, m1 = np.sort(rng.uniform(0, max_mass, (2, 400)), axis=0)
    masses = np.column_stack([(m1 * m2) ** 0.6 / (m1 + m2) ** 0.2, m2 / m1])
    source[:2] = masses[((masses > low[:2]) & (masses < high[:2])).all(axis=1)][0]
    source[DISTANCE] = draw_distance(rng, space.settings)
    if space.settings.spin_prior == "projected" and not space.is_precessing:
        # A uniform magnitude times the cosine of an isotropic tilt.
        source[[SPIN_1, SPIN_2]] *= rng.uniform(size=2)
    return source


def compute_wavelet_snr(wavelet, segment, weights):
    """Return the SNR of `wavelet` (t0, f0, Q, A, phi) under `weights` on the bins of `segment`."""
    strain = compute_reference_wavelet_strain([wavelet], segment.frequencies)
    return np.sqrt(np.sum(weights * np.abs(strain) ** 2))


def draw_glitch_snr(rng, max_snr=np.inf):
    """Draw the SNR of a glitch wavelet, truncated at `max_snr`."""
    # The CDF is (x / (1 + x))^2, with x = SNR / (2 SNR_PEAK).
    root = np.sqrt(rng.uniform()) / (1 + 2 * SNR_PEAK / max_snr)
    return 2 * SNR_PEAK * root / (1 - root)


def draw_signal_snr(rng):
    """Draw the network SNR of a coherent wavelet."""
    fraction = rng.beta(2, 3)  # its odds have the density 12 x / (1 + x)^5
    return 4 * SNR_PEAK * fraction / (1 - fraction)


def draw_angles(rng):
    """Draw a coherent signal's longitude, sin(declination), psi and ellipticity."""
    return rng.uniform([-np.pi, -1, 0, -1], [np.pi, 1, np.pi, 1])


def draw_wavelets(
    rng, segment, weights, q_max, max_count, draw_snr=draw_glitch_snr, window=(-np.inf, np.inf)
):
    """Draw rows (t0, f0, Q, A, phi).

    Args:
        rng: The random generator.
        segment: Gives the duration and the bins.
        weights: Define the band and the SNR.
        q_max: The maximum Q.
        max_count: The maximum number of wavelets.
        draw_snr: A function of `rng` that draws one wavelet's SNR.
        window: Bounds on t0, in seconds from the trigger.
    """
    wavelets = np.ones((rng.integers(max_count + 1), 5))
    for wavelet in wavelets:
        min_time = max_time = 0
        while min_time >= max_time:
            f0 = rng.choice(segment.frequencies[weights > 0])
            f0 += rng.uniform(-0.5, 0.5) / segment.duration
            q = rng.uniform(MIN_Q, q_max)
            tau = q / (2 * np.pi * f0)
            min_time = max(2 * tau, segment.trigger_offset + window[0])
            max_time = min(segment.duration - 2 * tau, segment.trigger_offset + window[1])
        t0 = rng.uniform(min_time, max_time)
        wavelet[:] = t0, f0, q, 1, rng.uniform(-np.pi, np.pi)
        wavelet[3] = draw_snr(rng) / compute_wavelet_snr(wavelet, segment, weights)
    return wavelets


def draw_arches(rng, model, asd, max_count, min_snr=0):
    """Draw up to `max_count` arches of one detector's `model`.

    Each has an SNR above `min_snr` under the constant `asd` (1/sqrt(Hz)).
    """
    weights = model.segment.compute_weights(asd**2)[0]

    def is_in_prior(track, terms):
        if not len(terms):
            return False
        return weights @ np.abs(model.compute_strain(Arches(track[None], terms))) ** 2 > min_snr**2

    while True:
        drawn = [_draw_arch(rng, model, asd) for _ in range(rng.integers(max_count + 1))]
        if all(is_in_prior(*arch) for arch in drawn):
            terms = [rows + np.array([i, 0, 0, 0, 0]) for i, (_, rows) in enumerate(drawn)]
            tracks = np.reshape([track for track, _ in drawn], (-1, 24))
            return Arches(tracks, np.vstack([np.empty((0, 5)), *terms]))


def _draw_arch(rng, model, asd):
    def draw_count(extra_probability, max_count):
        return min(rng.geometric(1 - extra_probability), max_count)

    log_ranges = np.log([arch_prior.HALF_DURATION_RANGE, arch_prior.FUNDAMENTAL_RANGE])
    half_duration, fundamental = np.exp(rng.uniform(*log_ranges.T))
    coefficients = np.append(1, rng.normal(0, arch_prior.COEFFICIENT_SIGMAS[1:]))
    coefficients[draw_count(arch_prior.EXTRA_MODE_PROBABILITY, 12) : 12] = 0
    coefficients[10 + 2 * draw_count(arch_prior.EXTRA_MODULATION_PROBABILITY, 5) :] = 0
    time = rng.uniform(-arch_prior.TIME_MARGIN, model.segment.duration + arch_prior.TIME_MARGIN)
    modulation_frequency = rng.uniform(*arch_prior.MODULATION_RANGE)
    spectral_index = rng.normal(*arch_prior.SPECTRAL_INDEX)
    terms = [
        [
            0,
            harmonic,
            order,
            draw_glitch_snr(rng) * asd / np.sqrt(half_duration),
            rng.uniform(-1, 1) * np.pi,
        ]
        for harmonic, probability in enumerate(arch_prior.HARMONIC_PROBABILITIES, 1)
        if model.band[0] <= harmonic * fundamental <= model.band[1] and rng.uniform() < probability
        for order in range(draw_count(arch_prior.EXTRA_TERM_PROBABILITY, 24))
    ]
    track = [time, half_duration, modulation_frequency, spectral_index, *fundamental * coefficients]
    return np.array(track), np.reshape(terms, (-1, 5))


def compute_penalty(prior, psd):
    """Return how much the soft upper bound of `prior` lowers the log prior of `psd` (1/Hz)."""
    _, upper_bound, penalty = prior.curves
    return penalty @ np.maximum(0, 1 - upper_bound / psd)


def draw_spectrum(rng, spectrum, max_lines):
    """Draw knots and up to `max_lines` lines of `spectrum`, rejection sampling the penalty."""
    prior, (low, high) = spectrum.prior, spectrum.line_bounds
    grid, means, sigmas = prior.knot_table
    min_knots, max_knots = spectrum.knot_count_range
    while True:
        count = rng.integers(min_knots, max_knots + 1)
        interior = 1 + rng.choice(grid.size - 2, count - 2, replace=False)
        indices = np.sort([0, *interior, grid.size - 1])
        offsets = np.where(
            rng.uniform(size=count) < prior.wide_fraction,
            rng.uniform(-WIDE_BOUND, WIDE_BOUND, count),
            rng.normal(0, sigmas[indices]),
        )
        knots = np.column_stack([grid[indices], means[indices] + offsets])
        shape = rng.integers(max_lines + 1), 3
        lines = np.exp(rng.uniform(np.log(low), np.log(high), shape))
        lines[:, 0] = rng.uniform(low[0], high[0], len(lines))
        state = SpectrumState(knots, lines)
        if rng.exponential() > compute_penalty(prior, spectrum.compute_psd(state)):
            return state
