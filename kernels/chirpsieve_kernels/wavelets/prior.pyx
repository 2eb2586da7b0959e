"""The prior of one wavelet.

Amplitudes are represented by x: the two quadratures, each in units of its norm under a fixed PSD,
so that the SNR is |x|. Their density is that of an `SnrPrior` times `compute_phase_factor`.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI, log, sqrt

from chirpsieve_kernels.metropolis cimport bisect_right, square


cdef WaveletShape convert_row_to_shape(const double* row) noexcept:
    """Return the shape of a `row` that starts with (t0, f0, Q)."""
    return WaveletShape(row[0], row[1], row[2] / (2 * M_PI * row[1]))


cdef double compute_q(WaveletShape shape) noexcept:
    """Return the quality factor Q of `shape`."""
    return 2 * M_PI * shape.frequency * shape.tau


cdef double compute_phase_factor(const double* norms, const double* x) noexcept:
    """Return the density factor at `x` that makes phi uniform when the two `norms` differ."""
    cdef double amplitude_squared = square(x[0] / norms[0]) + square(x[1] / norms[1])
    return (square(x[0]) + square(x[1])) / (amplitude_squared * norms[0] * norms[1])


@cython.final
cdef class SnrPrior:
    """A density in the plane of x, proportional to (1 + |x| / c)^-index.

    It is a scale mixture of isotropic Gaussians: rate ~ Gamma(index - 2, 1 / c), and variance ~
    Gamma(3/2, 2 / rate^2). Given the variance, the amplitudes can be marginalised in closed form.

    Args:
        peak: Mode of the SNR |x|, which sets c.
        index: Power-law index.
        max_snr: Upper truncation of |x|. `normalization` is the mixture's mass below it.
    """

    def __init__(self, double peak, double index=3, double max_snr=INFINITY):
        self.scale, self.index, self.max_snr = (index - 1) * peak, index, max_snr
        cdef double x = 1 / (1 + max_snr / self.scale)
        self.normalization = 1 - x ** (index - 2) * (index - 1 - (index - 2) * x)

    cdef double compute_log_density(self, double snr) noexcept:
        cdef double peak_density = (
            (self.index - 1) * (self.index - 2) / (2 * M_PI * square(self.scale))
        )
        if snr > self.max_snr:
            return -INFINITY
        return log(peak_density / self.normalization) - self.index * log(1 + snr / self.scale)

    cdef double draw_variance(self, RandomStream rng) noexcept:
        cdef double rate = rng.draw_gamma(self.index - 2) / self.scale
        return 2 * rng.draw_gamma(1.5) / square(rate)

    cdef double draw_variance_given(self, RandomStream rng, double snr) noexcept:
        cdef double rate = rng.draw_gamma(self.index) / (self.scale + snr)
        return 1 / rng.draw_inverse_gaussian(rate / snr, square(rate))


@cython.final
cdef class WaveletPrior:
    """Uniform in count, f0, Q and t0, with t0 at least two decay times from the segment's ends.

    Args:
        weights: Likelihood weights of the fixed PSD that defines the SNR.
        band_edges: Alternating lower and upper edges (Hz) of the intervals of the band.
        q_range: Minimum and maximum Q.
        snr_peak: Mode of the SNR prior.
        max_count: Maximum number of wavelets.
        snr_index: Power-law index of the SNR prior.
        snr_max: Maximum SNR of one wavelet.
        time_range: Additional bounds on t0 (s from the segment start).
    """

    def __init__(
        self,
        FrequencySeries weights,
        band_edges,
        q_range,
        snr_peak,
        max_count,
        snr_index=3,
        snr_max=INFINITY,
        time_range=(0, INFINITY),
    ):
        self.weights, self.duration = weights, weights.duration
        self.band_edges = np.array(band_edges, dtype=float)
        self.q_min, self.q_max = q_range
        self.snr_prior, self.max_count = SnrPrior(snr_peak, snr_index, snr_max), max_count
        self.min_time, self.max_time = time_range
        max_margin = min(self.duration / 2, self.max_time, self.duration - self.min_time)
        self.area = 0
        for low, high in np.reshape(band_edges, (-1, 2)):
            f = np.linspace(low, high, 4097)
            max_q = np.clip(M_PI * f * max_margin, self.q_min, self.q_max)
            self.area += np.trapezoid(max_q - self.q_min, f)

    cdef double compute_shape_density(self, WaveletShape shape) noexcept:
        """Return the prior density of `shape` in (t0, f0, Q)."""
        cdef Py_ssize_t edge_count = self.band_edges.shape[0]
        cdef double min_time = max(self.min_time, 2 * shape.tau)
        cdef double max_time = min(self.max_time, self.duration - 2 * shape.tau)
        if (
            bisect_right(&self.band_edges[0], edge_count, shape.frequency) % 2 == 1
            and self.q_min <= compute_q(shape) <= self.q_max
            and min_time < shape.time < max_time
        ):
            return 1 / (self.area * (max_time - min_time))
        return 0

    cdef void compute_norms(self, WaveletShape shape, double* out) noexcept:
        cdef double[4] block
        self.weights.compute_overlap(shape, shape, block)
        out[0], out[1] = sqrt(block[0]), sqrt(block[3])

    cdef double draw_variance(self, RandomStream rng) noexcept:
        return self.snr_prior.draw_variance(rng)

    cdef double draw_variance_given(self, RandomStream rng, double snr) noexcept:
        return self.snr_prior.draw_variance_given(rng, snr)

    def contains(self, double time, double frequency, double q):
        """Return whether `time` (s), `frequency` (Hz) and `q` are in the prior's support."""
        return self.compute_shape_density(convert_row_to_shape([time, frequency, q])) > 0

    def compute_squared_snrs(self, const double[:, ::1] rows):
        """Return the squared SNR of each of `rows` (t0, f0, Q, A, phi), taken individually."""
        norms = np.empty((rows.shape[0], 2))
        cdef double[:, ::1] out = norms
        cdef Py_ssize_t i
        for i in range(rows.shape[0]):
            self.compute_norms(convert_row_to_shape(&rows[i, 0]), &out[i, 0])
        amplitude, phase = np.asarray(rows).T[3:]
        # Far outside the band, rounding can make a squared norm negative.
        return amplitude**2 * np.nansum((norms.T * [np.cos(phase), np.sin(phase)]) ** 2, axis=0)
