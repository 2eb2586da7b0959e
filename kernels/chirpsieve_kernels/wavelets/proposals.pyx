"""Proposal distributions for wavelet shapes. Densities are in (t0, f0, Q), as in the prior."""

import numpy as np

cimport cython
from libc.math cimport M_PI, exp, fabs, log, sqrt

from chirpsieve_kernels.metropolis cimport bisect_right, square
from chirpsieve_kernels.wavelets.prior cimport compute_q, convert_row_to_shape

# The probability of proposing a birth near a peak, and its sigma in units of the peak's extent.
cdef double PEAK_PROBABILITY = 0.4, PEAK_SIGMA = 0.45


cdef struct TileRow:
    double q_low
    double q_high
    double f_low
    double f_high
    double cell_count


cdef WaveletShape draw_nearby_shape(RandomStream rng, WaveletShape origin, double scale) noexcept:
    """Draw a Gaussian step in (t0, f0, ln tau), with sigma `scale` times the `origin`'s extent."""
    cdef WaveletShape shape
    shape.time = origin.time + scale * origin.tau * rng.draw_normal()
    shape.frequency = origin.frequency + scale / (M_PI * origin.tau) * rng.draw_normal()
    shape.tau = origin.tau * exp(scale * rng.draw_normal())
    return shape


cdef double compute_nearby_density(WaveletShape shape, WaveletShape origin, double scale) noexcept:
    """Return the density of `shape` under `draw_nearby_shape` with this `origin` and `scale`."""
    cdef double distance = (
        square((shape.time - origin.time) / origin.tau)
        + square((shape.frequency - origin.frequency) * M_PI * origin.tau)
        + square(log(shape.tau / origin.tau))
    )
    cdef double volume = 2 * sqrt(2 * M_PI) * scale * scale * scale * compute_q(shape)
    return exp(-distance / (2 * square(scale))) / volume


@cython.final
cdef class BirthMap:
    """A birth proposal density that is piecewise constant on a time-frequency-Q tiling.

    On a long segment a cell is much longer than a wavelet, so a fraction of the births is drawn
    near `peaks` instead.

    Args:
        rows: Rows (Q low, Q high, f low, f high, cell count), each dividing the segment into equal
            cells. They are sorted by Q and then by f (Hz), and do not overlap.
        weights: Relative probabilities of the cells, in row-major order.
        duration: Segment duration (s).
        peaks: Rows (t0, f0, Q); may be empty.
    """

    def __init__(self, rows, weights, double duration, peaks):
        self.rows, self.duration = rows, duration
        self.peaks = np.array(peaks, dtype=float).reshape(-1, 3)
        self.cumulative = np.concatenate([[0], np.cumsum(weights) / np.sum(weights)])
        self.row_starts = np.concatenate([[0], np.cumsum(rows[:, 4])])

    cdef WaveletShape draw_shape(self, RandomStream rng) noexcept:
        cdef Py_ssize_t count = self.peaks.shape[0]
        if count and rng.draw_standard_uniform() < PEAK_PROBABILITY:
            return draw_nearby_shape(
                rng, convert_row_to_shape(&self.peaks[rng.draw_integer(count), 0]), PEAK_SIGMA
            )
        cdef Py_ssize_t cell = rng.draw_categorical(
            &self.cumulative[1], self.cumulative.shape[0] - 1
        )
        cdef Py_ssize_t index = bisect_right(&self.row_starts[1], self.rows.shape[0], cell)
        cdef const TileRow* row = <const TileRow*>&self.rows[index, 0]
        cdef double[3] drawn
        drawn[0] = (
            (cell - self.row_starts[index] + rng.draw_standard_uniform())
            * self.duration
            / row.cell_count
        )
        drawn[1] = rng.draw_uniform(row.f_low, row.f_high)
        drawn[2] = rng.draw_uniform(row.q_low, row.q_high)
        return convert_row_to_shape(drawn)

    cdef double compute_density(self, WaveletShape shape) noexcept:
        """Return the proposal density of `shape`, which must lie inside the tiling."""
        cdef Py_ssize_t i, count = self.peaks.shape[0]
        cdef double total = 0
        cdef WaveletShape peak
        if count == 0:
            return self.compute_cell_density(shape)
        for i in range(count):
            peak = convert_row_to_shape(&self.peaks[i, 0])
            if fabs(shape.time - peak.time) < 12 * PEAK_SIGMA * peak.tau:  # else below 1e-31
                total += compute_nearby_density(shape, peak, PEAK_SIGMA)
        return (
            (1 - PEAK_PROBABILITY) * self.compute_cell_density(shape)
            + PEAK_PROBABILITY * total / count
        )

    cdef double compute_cell_density(self, WaveletShape shape) noexcept:
        cdef double q = compute_q(shape), volume
        cdef Py_ssize_t low = 0, high = self.rows.shape[0] - 1, middle, cell
        cdef const TileRow* row
        while low < high:
            middle = (low + high + 1) // 2
            row = <const TileRow*>&self.rows[middle, 0]
            if q < row.q_low or (q < row.q_high and shape.frequency < row.f_low):
                high = middle - 1
            else:
                low = middle
        row = <const TileRow*>&self.rows[low, 0]
        cell = <Py_ssize_t>(self.row_starts[low] + shape.time / self.duration * row.cell_count)
        volume = (row.q_high - row.q_low) * (row.f_high - row.f_low)
        volume *= self.duration / row.cell_count
        return (self.cumulative[cell + 1] - self.cumulative[cell]) / volume
