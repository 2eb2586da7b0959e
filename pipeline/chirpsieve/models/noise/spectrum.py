"""One detector's PSD as a function of its knots and lines."""

import numpy as np

from chirpsieve.config.models import NoiseConfig
from chirpsieve.models.noise.state import SpectrumPrior, SpectrumState
from chirpsieve_kernels.arrays import BoolArray, FloatArray
from chirpsieve_kernels.noise import prior as kernel_prior
from chirpsieve_kernels.noise.spectrum import Spectrum

MIN_KNOTS = 4
# The wide component of a knot's prior lies within a factor of 10 of the centre.
WIDE_BOUND = float(np.log(10))
# A line is truncated where it falls to this fraction of the central spectrum.
LINE_CUTOFF = 0.01


def create_knot_grid(f_low: float, f_high: float) -> FloatArray:
    """Frequencies from `f_low` to `f_high` (Hz), every 1 Hz or 2.5%, whichever is wider."""
    frequencies = np.linspace(f_low, f_high, 4096)
    steps = np.where(frequencies < 40, frequencies, 40 * (1 + np.log(frequencies / 40)))
    count = max(round(steps[-1] - steps[0]) + 1, 2 * MIN_KNOTS)
    return np.interp(np.linspace(steps[0], steps[-1], count), steps, frequencies)


class DetectorSpectrum:
    """The PSD on the bins of one detector's band.

    Args:
        settings: The limits on the numbers of knots and lines.
        prior: The data-dependent prior.
        frequencies: Of the bins, in Hz.
        frequency_mask: Whether each bin enters the likelihood.
        roll_off: The window's taper (s), which sets the shape of a line's leakage.
    """

    def __init__(
        self,
        settings: NoiseConfig,
        prior: SpectrumPrior,
        frequencies: FloatArray,
        frequency_mask: BoolArray,
        roll_off: float,
    ) -> None:
        self.prior, self.frequencies, self.frequency_mask = prior, frequencies, frequency_mask
        # Beyond this distance (Hz) from a line, the window's leakage falls as the sixth power.
        self.leakage_corner = 0.55 / roll_off
        self.bin_width = df = (frequencies[-1] - frequencies[0]) / (frequencies.size - 1)
        self.line_bounds = np.array(
            [[frequencies[0] - df / 2, 0.1 * df, 1.0], [frequencies[-1] + df / 2, 2.0, 1e8]]
        )
        self.knot_count_range = (MIN_KNOTS, min(settings.max_knots, prior.knot_grid.size))
        knot_grid, knot_means, knot_sigmas = prior.knot_table
        noise_prior = kernel_prior.NoisePrior(
            knot_grid,
            knot_means,
            knot_sigmas,
            prior.wide_fraction,
            WIDE_BOUND,
            self.knot_count_range,
            settings.max_lines,
            self.line_bounds,
        )
        self.kernel = Spectrum(
            noise_prior, frequencies, frequency_mask, prior.curves, self.leakage_corner, LINE_CUTOFF
        )

    def create_central_knots(self, stride: int = 4) -> FloatArray:
        """Knots at the prior's centre, about `stride` grid points apart if the prior allows it."""
        grid = self.prior.knot_grid
        count = min(self.knot_count_range[1], max(MIN_KNOTS, grid.size // stride))
        indices = np.rint(np.linspace(0, grid.size - 1, count)).astype(int)
        return np.column_stack([grid[indices], self.prior.knot_means[indices]])

    def compute_psd(self, state: SpectrumState) -> FloatArray:
        """The PSD (1/Hz) at `state`."""
        return self.kernel.load_state(*state)

    def compute_reference_psd(self, state: SpectrumState) -> FloatArray:
        """The PSD (1/Hz) at `state`, computed without the kernels."""
        from scipy.interpolate import Akima1DInterpolator  # slow to import, and few ranks need it

        knots, prior, frequencies = state.knots, self.prior, self.frequencies
        spline = Akima1DInterpolator(np.log(knots[:, 0]), knots[:, 1], extrapolate=True)
        psd = np.exp(prior.baseline + spline(np.log(frequencies)))
        for frequency, width, contrast in state.lines:
            corner = self.leakage_corner + 4 * width
            # Well beyond where the wings alone have fallen below the cutoff.
            extent = 2 + 2 * (contrast / LINE_CUTOFF * width**2 * corner**4) ** (1 / 6)
            near = slice(*np.searchsorted(frequencies, [frequency - extent, frequency + extent]))
            x2 = (frequencies[near] - frequency) ** 2
            profile = 1 / ((1 + x2 / width**2) * (1 + x2**2 / corner**4))
            knot_mean = np.interp(frequency, prior.knot_grid, prior.knot_means)
            level = np.exp(prior.baseline[near][x2.argmin()] + knot_mean)
            psd[near] += level * np.maximum(contrast * profile - LINE_CUTOFF, 0)
        return psd
