cimport cython

from chirpsieve_kernels.noise.prior cimport Line, NoisePrior
from chirpsieve_kernels.noise.spline cimport Spline
from chirpsieve_kernels.simd.table cimport LineProfile


cdef struct BinRange:
    Py_ssize_t start
    Py_ssize_t stop


@cython.final
cdef class Spectrum:
    cdef NoisePrior prior
    cdef Spline spline, proposed_spline
    cdef Line* lines
    cdef Py_ssize_t line_count, bin_count
    cdef double duration, leakage_corner, line_cutoff, log_weight
    cdef readonly double delta_log_likelihood
    cdef double[::1] frequencies, log_frequencies, frequency_mask, power
    cdef double[::1] baseline, upper_bound, penalty
    cdef double[::1] continuum, line_sum, inverse, proposed, proposed_inverse
    cdef Py_ssize_t[::1] grid_bins
    cdef LineProfile[4] proposed_profiles
    cdef BinRange[4] supports
    cdef int removed_count, proposed_count
    cdef BinRange changed, core, affected
    cdef bint spline_changed
    cdef double proposed_delta

    cdef BinRange fill_continuum(
        self, Spline spline, Py_ssize_t low, Py_ssize_t high, double* out
    ) noexcept
    cdef LineProfile compute_profile(self, Line line) noexcept
    cdef BinRange find_support(self, LineProfile profile) noexcept
    cdef BinRange find_bins_near(self, double frequency, double half_width) noexcept
    cdef void add_line(
        self, LineProfile profile, double sign, BinRange bin_range, double* out
    ) noexcept
    cdef double evaluate_local_spline(self, Py_ssize_t knot) noexcept
    cdef double evaluate_spline(self, Spline spline) noexcept
    cdef double evaluate_knot_range(self, Py_ssize_t low, Py_ssize_t high) noexcept
    cdef void propose_lines(self, const Line* lines, int removed_count, int added_count) noexcept
    cdef double evaluate_lines(self, BinRange evaluated) noexcept
    cdef double compute_delta(self, const double* continuum, const double* line_sum) noexcept
    cdef void accept_proposal(self) noexcept
