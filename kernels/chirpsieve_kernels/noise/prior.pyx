"""The prior of one detector's PSD."""

import numpy as np

cimport cython
from libc.math cimport M_PI, exp, fabs, log, sqrt

from chirpsieve_kernels.metropolis cimport bisect_right, square


cdef double compute_normal_density(double x, double sigma) noexcept:
    return exp(-square(x / sigma) / 2) / (sqrt(2 * M_PI) * sigma)


cdef Line convert_row_to_line(const double* row) noexcept:
    """Return the line of a `row` (frequency in Hz, half width in Hz, contrast)."""
    return Line(row[0], log(row[1]), log(row[2]))


@cython.final
cdef class NoisePrior:
    """Uniform in the numbers of knots and of lines, and in which grid points hold a knot.

    Args:
        knot_grid: Allowed knot frequencies (Hz). The first and the last always hold a knot.
        center: Mean of a knot's value (ln PSD relative to the baseline) at each grid point.
        sigma: Standard deviation of the normal component at each grid point.
        wide_fraction: Mixture weight of the uniform component of a knot's value.
        wide_bound: Half width of that uniform component about `center`.
        knot_counts: Minimum and maximum number of knots.
        max_lines: Maximum number of lines.
        line_bounds: Lower and upper rows (frequency in Hz, half width in Hz, contrast), between
            which a line's frequency, ln width and ln contrast are uniform.
    """

    def __init__(
        self,
        knot_grid,
        center,
        sigma,
        wide_fraction,
        wide_bound,
        knot_counts,
        max_lines,
        line_bounds,
    ):
        self.knot_grid, self.center, self.sigma = knot_grid, center, sigma
        self.log_knot_grid = np.log(knot_grid)
        self.wide_fraction, self.wide_bound = wide_fraction, wide_bound
        self.min_knots, self.max_knots = knot_counts
        self.max_lines = max_lines
        cdef const double[:, ::1] bounds = line_bounds
        self.line_min, self.line_max = (
            convert_row_to_line(&bounds[0, 0]), convert_row_to_line(&bounds[1, 0])
        )

    cdef double compute_knot_density(self, Py_ssize_t grid_index, double value) noexcept:
        cdef double offset = value - self.center[grid_index]
        cdef double wide = (fabs(offset) < self.wide_bound) / (2 * self.wide_bound)
        cdef double narrow = compute_normal_density(offset, self.sigma[grid_index])
        return self.wide_fraction * wide + (1 - self.wide_fraction) * narrow

    cdef double draw_knot(self, RandomStream rng, Py_ssize_t grid_index) noexcept:
        if rng.draw_standard_uniform() < self.wide_fraction:
            return self.center[grid_index] + rng.draw_uniform(-self.wide_bound, self.wide_bound)
        return self.center[grid_index] + self.sigma[grid_index] * rng.draw_normal()

    cdef bint contains(self, Line line) noexcept:
        return (
            self.line_min.frequency <= line.frequency < self.line_max.frequency
            and self.line_min.log_width <= line.log_width <= self.line_max.log_width
            and self.line_min.log_contrast <= line.log_contrast <= self.line_max.log_contrast
        )

    cdef double interpolate_center(self, double frequency) noexcept:
        """Return `center` at `frequency` (Hz): linear between grid points, constant outside."""
        cdef Py_ssize_t i = bisect_right(&self.knot_grid[1], self.knot_grid.shape[0] - 2, frequency)
        cdef double fraction = (
            (frequency - self.knot_grid[i]) / (self.knot_grid[i + 1] - self.knot_grid[i])
        )
        fraction = min(1.0, max(0.0, fraction))
        return self.center[i] + fraction * (self.center[i + 1] - self.center[i])
