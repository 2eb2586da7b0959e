"""The prior of one detector's spectrum, from a fit to its off-source PSD."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import grey_opening, maximum_filter1d, median_filter

from chirpsieve.config.models import NoiseConfig
from chirpsieve.data.off_source import OffSourcePsd
from chirpsieve.models.noise.fitter import SpectrumFit, fit_spectrum
from chirpsieve.models.noise.sampler import SpectrumSampler
from chirpsieve.models.noise.spectrum import DetectorSpectrum, create_knot_grid
from chirpsieve.models.noise.state import NO_LINES, SpectrumPrior, SpectrumState
from chirpsieve_kernels.arrays import FloatArray, IntArray

# With off-source data: the probability that the PSD has changed at a knot, and the least sigma.
_CHANGE_PROBABILITY, _MIN_SIGMA = 1e-3, 0.08
# The soft upper bound's margin, in sigmas and at least in ln S; and its most penalty per knot.
_MARGIN_SIGMAS, _MIN_MARGIN, _MAX_PENALTY = 1.5, 0.4, 16.0
# With the weight of more Welch segments than this, the fit would follow transient details.
_MAX_WELCH_WEIGHT = 16
# On-source Welch segments fix the continuum well enough for a baseline only if there are so many.
_MIN_BASELINE_SEGMENTS = 12
# From this duration (s), a segment resolves lines much better than a Welch segment does.
_LINE_RESOLVING_DURATION = 24


def create_spectrum_prior(
    settings: NoiseConfig, off_source: OffSourcePsd, frequencies: FloatArray, rng: Generator
) -> tuple[SpectrumPrior, FloatArray]:
    """Fit `off_source` with `settings` and `rng`, and centre a prior on that fit.

    Returns:
        The prior for a band with `frequencies` (Hz), and the fit's PSD (1/Hz) at them.
    """
    spectrum, fit = _fit_off_source(settings, off_source, rng)
    welch_frequencies, log_continuum = off_source.frequencies, np.log(fit.continuum)
    grid = create_knot_grid(frequencies[0], frequencies[-1])
    means = np.interp(grid, welch_frequencies, log_continuum)
    sigmas: FloatArray = np.ones(grid.size)
    wide_fraction, curves = 1.0, np.zeros((3, frequencies.size))
    if off_source.is_off_source or len(off_source.periodograms) >= _MIN_BASELINE_SEGMENTS:
        # As the baseline, the fit centres the prior between the knots too.
        if frequencies[1] - frequencies[0] < 1 / _LINE_RESOLVING_DURATION:
            log_continuum = _remove_bumps(spectrum, log_continuum)
        means = np.zeros(grid.size)
        curves[0] = np.interp(frequencies, welch_frequencies, log_continuum)
    if off_source.is_off_source:
        sigmas, wide_fraction = _estimate_sigmas(off_source, fit.psd, grid), _CHANGE_PROBABILITY
        curves[1:] = _create_upper_bound(welch_frequencies, fit, grid, sigmas, frequencies)
    prior = SpectrumPrior(np.array([grid, means, sigmas]), wide_fraction, curves)
    return prior, np.exp(np.interp(frequencies, welch_frequencies, np.log(fit.psd)))


def _fit_off_source(
    settings: NoiseConfig, off_source: OffSourcePsd, rng: Generator
) -> tuple[DetectorSpectrum, SpectrumFit]:
    """Fit the Welch estimate, under a wide prior centred on its running median."""
    frequencies, mask, psd = off_source.frequencies, off_source.frequency_mask, off_source.psd
    grid = create_knot_grid(frequencies[0], frequencies[-1])
    neighborhoods = _find_nearby_bins(off_source, grid, 0.05, 1)
    medians = np.array([np.median(np.log(psd[bins])) for bins in neighborhoods])
    knot_table = np.array([grid, medians, np.ones(grid.size)])
    prior = SpectrumPrior(knot_table, 1.0, np.zeros((3, frequencies.size)))
    spectrum = DetectorSpectrum(settings, prior, frequencies, mask, off_source.roll_off)
    sampler = SpectrumSampler(spectrum, psd / np.exp(np.interp(frequencies, grid, medians)) * mask)
    weight = min(off_source.independent_count, _MAX_WELCH_WEIGHT)
    return spectrum, fit_spectrum(sampler, psd, weight, rng)


def _remove_bumps(spectrum: DetectorSpectrum, log_continuum: FloatArray) -> FloatArray:
    """Short Welch segments blur a weak line, which the spline may then fit with a bump.

    A long segment easily finds a line that its baseline lacks, but almost never the three knots
    that would remove a bump.
    """
    grid = spectrum.prior.knot_grid
    levels = np.interp(grid, spectrum.frequencies, log_continuum)
    trend = median_filter(levels, 7, mode="nearest")
    levels = trend + grey_opening(levels - trend, 3, mode="nearest")
    return np.log(spectrum.compute_psd(SpectrumState(np.column_stack([grid, levels]), NO_LINES)))


def _create_upper_bound(
    welch_frequencies: FloatArray,
    fit: SpectrumFit,
    grid: FloatArray,
    sigmas: FloatArray,
    frequencies: FloatArray,
) -> FloatArray:
    """A soft upper bound (1/Hz) above the off-source `fit`, and its penalty, at `frequencies`.

    Under a prior on the knots alone, one outlying knot can raise tens of Hz over scattered light.
    The penalty grows with the bandwidth raised, but a true change, which every bin supports, gains
    more in ln L. There is no penalty near the fit's lines.
    """
    margin = np.maximum(_MIN_MARGIN, _MARGIN_SIGMAS * np.interp(frequencies, grid, sigmas))
    bound = np.interp(frequencies, welch_frequencies, fit.psd) * np.exp(margin)
    is_near_line = maximum_filter1d(fit.psd / fit.continuum, 5) > 2
    is_continuum = np.interp(frequencies, welch_frequencies, is_near_line) == 0
    bin_width = frequencies[1] - frequencies[0]
    bins_per_knot = np.interp(frequencies, grid, np.gradient(grid)) / bin_width
    return np.array([bound, _MAX_PENALTY / bins_per_knot * is_continuum])


def _find_nearby_bins(
    off_source: OffSourcePsd, grid: FloatArray, fraction: float, min_radius: float
) -> list[IntArray]:
    """The unmasked bins within `fraction` of each frequency of `grid`, or `min_radius` Hz."""
    bins = np.flatnonzero(off_source.frequency_mask)
    distances = np.abs(off_source.frequencies[bins] - grid[:, None])
    radii = np.maximum(fraction * grid, min_radius)
    radii = np.maximum(radii, distances.min(axis=1) + min_radius / 2)
    return [bins[row] for row in distances <= radii[:, None]]


def _estimate_sigmas(off_source: OffSourcePsd, psd: FloatArray, grid: FloatArray) -> FloatArray:
    """The scatter of ln S between Welch segments beyond sampling noise, with its mean's error."""
    variances = []
    for bins in _find_nearby_bins(off_source, grid, 0.1, 2):
        levels = np.log(np.mean(off_source.periodograms[:, bins] / psd[bins], axis=1))
        scatter = 1.4826 * np.median(np.abs(levels - np.median(levels)))
        sampling_variance = 1.2 / bins.size
        mean_variance = 2 * sampling_variance / off_source.independent_count
        variances.append(max(scatter**2 - sampling_variance, 0) + mean_variance)
    return np.sqrt(np.array(variances) + _MIN_SIGMA**2)
