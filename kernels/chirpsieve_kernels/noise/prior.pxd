cimport cython

from chirpsieve_kernels.metropolis cimport RandomStream


# Centre and ln half width (Hz), and ln contrast: the peak over the prior's central PSD.
cdef struct Line:
    double frequency
    double log_width
    double log_contrast


@cython.final
cdef class NoisePrior:
    cdef const double[::1] knot_grid, center, sigma
    cdef double[::1] log_knot_grid
    cdef double wide_fraction, wide_bound
    cdef Py_ssize_t min_knots, max_knots, max_lines
    cdef Line line_min, line_max

    cdef double compute_knot_density(self, Py_ssize_t grid_index, double value) noexcept
    cdef double draw_knot(self, RandomStream rng, Py_ssize_t grid_index) noexcept
    cdef bint contains(self, Line line) noexcept
    cdef double interpolate_center(self, double frequency) noexcept


cdef double compute_normal_density(double x, double sigma) noexcept
cdef Line convert_row_to_line(const double* row) noexcept
