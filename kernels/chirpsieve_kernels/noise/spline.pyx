"""An Akima spline with knots on a fixed grid. A knot affects three intervals on either side."""

import numpy as np

cimport cython
from libc.math cimport fabs
from libc.string cimport memcpy


@cython.final
cdef class Spline:
    """A spline of at least three knots, on the grid of ascending `positions`."""

    def __init__(self, positions):
        self.positions = positions
        self.grid_index = np.zeros(len(positions), dtype=np.intp)
        self.value = np.zeros(len(positions))

    cdef void assign(self, Spline other) noexcept:
        self.count = other.count
        memcpy(&self.grid_index[0], &other.grid_index[0], other.count * sizeof(Py_ssize_t))
        memcpy(&self.value[0], &other.value[0], other.count * sizeof(double))

    cdef Py_ssize_t find_interval(self, Py_ssize_t grid_index) noexcept:
        """Return the last knot at or below `grid_index`, which must not be the last index."""
        cdef Py_ssize_t knot = 0
        while self.grid_index[knot + 1] <= grid_index:
            knot += 1
        return knot

    cdef void insert_knot(self, Py_ssize_t knot, Py_ssize_t grid_index, double value) noexcept:
        cdef Py_ssize_t i
        for i in range(self.count, knot, -1):
            self.grid_index[i], self.value[i] = self.grid_index[i - 1], self.value[i - 1]
        self.grid_index[knot], self.value[knot] = grid_index, value
        self.count += 1

    cdef void remove_knot(self, Py_ssize_t knot) noexcept:
        cdef Py_ssize_t i
        self.count -= 1
        for i in range(knot, self.count):
            self.grid_index[i], self.value[i] = self.grid_index[i + 1], self.value[i + 1]

    cdef double compute_secant(self, Py_ssize_t interval) noexcept:
        """Return the mean slope of `interval`, extrapolated linearly past the ends."""
        if interval < 0:
            return 2 * self.compute_secant(interval + 1) - self.compute_secant(interval + 2)
        if interval > self.count - 2:
            return 2 * self.compute_secant(interval - 1) - self.compute_secant(interval - 2)
        return (
            (self.value[interval + 1] - self.value[interval])
            / (
                self.positions[self.grid_index[interval + 1]]
                - self.positions[self.grid_index[interval]]
            )
        )

    cdef double compute_slope(self, Py_ssize_t knot) noexcept:
        cdef double left_secant = self.compute_secant(knot - 1)
        cdef double right_secant = self.compute_secant(knot)
        cdef double left_change = fabs(left_secant - self.compute_secant(knot - 2))
        cdef double right_change = fabs(self.compute_secant(knot + 1) - right_secant)
        if left_change + right_change == 0:
            return (left_secant + right_secant) / 2
        return (
            (right_change * left_secant + left_change * right_secant) / (left_change + right_change)
        )

    cdef void compute_cubic(self, Py_ssize_t interval, double* coefficients) noexcept:
        """Write the ascending `coefficients` of `interval`, in the offset from its first knot."""
        cdef double left = self.compute_slope(interval), right = self.compute_slope(interval + 1)
        cdef double secant = self.compute_secant(interval)
        cdef double length = self.positions[self.grid_index[interval + 1]]
        length -= self.positions[self.grid_index[interval]]
        coefficients[0], coefficients[1] = self.value[interval], left
        coefficients[2] = (3 * secant - 2 * left - right) / length
        coefficients[3] = (left + right - 2 * secant) / (length * length)

    cdef double evaluate(self, Py_ssize_t grid_index) noexcept:
        cdef Py_ssize_t interval = self.find_interval(grid_index)
        cdef double x = self.positions[grid_index] - self.positions[self.grid_index[interval]]
        cdef double[4] c
        self.compute_cubic(interval, c)
        return ((c[3] * x + c[2]) * x + c[1]) * x + c[0]
