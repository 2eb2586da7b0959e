"""A surrogate likelihood for knot moves, whose cost is independent of the segment duration."""

import numpy as np

cimport cython
from libc.math cimport exp, sqrt

from chirpsieve_kernels.noise.spectrum cimport Spectrum

from chirpsieve_kernels.noise.knot_sampler import KnotSampler


@cython.final
cdef class CoarseKnotSurrogate:
    """The likelihood of the knots on groups of bins, as the first stage of delayed acceptance.

    The surrogate's definition does not depend on the knots, and `sampler` satisfies detailed
    balance under it. The second stage therefore needs only the difference between the exact and the
    surrogate changes in ln L over a batch of steps.

    Args:
        fine: The PSD on all bins, which holds the chain's state.
        group_size: Number of bins per group.
        central: The continuum (1/Hz) by bin, near which the surrogate is accurate.
    """

    cdef Spectrum fine, coarse
    cdef readonly object sampler
    cdef Py_ssize_t group_size
    cdef const double[::1] central

    def __init__(self, Spectrum fine, Py_ssize_t group_size, central):
        starts = np.arange(0, fine.bin_count, group_size)
        sizes = np.diff(starts, append=fine.bin_count)
        curves = np.array([fine.baseline, fine.upper_bound, fine.penalty])[:, :fine.bin_count]
        curves = np.add.reduceat(curves, starts, axis=1)
        curves[:2] /= sizes
        frequencies = fine.frequencies[0] + (starts + (group_size - 1) / 2.0) / fine.duration
        self.fine, self.group_size, self.central = fine, group_size, central
        self.coarse = Spectrum(fine.prior, frequencies, np.ones(starts.size), curves, 1, 1)
        self.sampler = KnotSampler(self.coarse)

    def begin_batch(self):
        """Copy the knots of `fine` to the surrogate, and reset its change in ln L."""
        self.coarse.evaluate_spline(self.fine.spline)
        self.coarse.accept_proposal()
        self.coarse.delta_log_likelihood = 0

    def compute_log_ratio(self):
        """Return the exact minus the surrogate change in ln L since `begin_batch`."""
        return self.fine.evaluate_spline(self.coarse.spline) - self.coarse.delta_log_likelihood

    def accept_batch(self):
        """Give `fine` the knots that the last `compute_log_ratio` evaluated."""
        self.fine.accept_proposal()

    def compute_summary_data(self):
        """Match each group to its bins' slope and mean curvature in ln continuum, at `central`.

        Call this whenever the lines or the data of `fine` have changed.
        """
        cdef Spectrum fine = self.fine, coarse = self.coarse
        cdef double inverse, fraction, squared_sum, slope, level
        cdef Py_ssize_t g, k
        coarse.log_weight = self.group_size * fine.log_weight
        for g in range(coarse.bin_count):
            squared_sum, slope = 1e-12, 0
            for k in range(g * self.group_size, min((g + 1) * self.group_size, fine.bin_count)):
                inverse = 1 / (self.central[k] + fine.line_sum[k])
                fraction = fine.frequency_mask[k] * self.central[k] * inverse
                squared_sum += fraction * fraction
                slope += fraction * (fine.power[k] * inverse - fine.log_weight)
            fraction = sqrt(squared_sum / self.group_size)
            level = (
                exp(coarse.baseline[g] + coarse.prior.interpolate_center(coarse.frequencies[g]))
                / fraction
            )
            coarse.line_sum[g] = level * (1 - fraction)
            coarse.power[g] = level * (slope / fraction + coarse.log_weight)
