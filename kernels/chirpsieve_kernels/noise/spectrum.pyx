"""One detector's PSD, exp(baseline + spline) + lines, with incremental likelihood updates."""

import numpy as np

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport cbrt, ceil, exp, floor, sqrt
from libc.string cimport memcpy

from chirpsieve_kernels.metropolis cimport bisect_right, square
from chirpsieve_kernels.noise.prior cimport convert_row_to_line
from chirpsieve_kernels.simd.dispatch cimport loops
from chirpsieve_kernels.simd.table cimport PADDING, Cubic, WhittleTerms

# Bins on either side of a line's centre that dominate its likelihood.
cdef double CORE_HALF_WIDTH = 16


@cython.final
cdef class Spectrum:
    """The PSD on consecutive bins that span the prior's knot grid.

    `delta_log_likelihood` accumulates the accepted changes in ln L, including the penalty below.

    Args:
        prior: The prior of the knots and the lines.
        frequencies: Bin frequencies (Hz).
        frequency_mask: Which bins enter the likelihood.
        curves: Three rows by bin: the baseline, a soft upper bound and a penalty. Each bin adds
            -penalty max(0, 1 - upper_bound / S) to the log prior.
        leakage_corner: A line's Lorentzian wings steepen at this offset (Hz) plus four half widths,
            as the window's spectral leakage does.
        line_cutoff: A line is truncated where it falls to this fraction of the central PSD.
    """

    def __cinit__(
        self, NoisePrior prior, frequencies, frequency_mask, curves, leakage_corner, line_cutoff
    ):
        self.prior, self.leakage_corner, self.line_cutoff = prior, leakage_corner, line_cutoff
        self.bin_count = len(frequencies)
        self.duration = (self.bin_count - 1) / (frequencies[self.bin_count - 1] - frequencies[0])
        padding = frequencies[0] + (self.bin_count + np.arange(PADDING)) / self.duration
        padded = np.append(frequencies, padding)
        self.frequencies, self.log_frequencies = padded, np.log(padded)
        self.frequency_mask = np.append(frequency_mask, np.zeros(PADDING))
        self.baseline, self.upper_bound, self.penalty = np.pad(curves, ((0, 0), (0, PADDING)))
        self.power, self.continuum, self.line_sum = np.ones((3, self.bin_count + PADDING))
        self.inverse, self.proposed, self.proposed_inverse = np.ones((3, self.bin_count + PADDING))
        self.grid_bins = np.searchsorted(frequencies, prior.knot_grid)
        self.grid_bins[prior.knot_grid.shape[0] - 1] = self.bin_count
        self.spline, self.proposed_spline = Spline(prior.log_knot_grid), Spline(prior.log_knot_grid)
        self.lines = <Line*>PyMem_Calloc(prior.max_lines + 1, sizeof(Line))
        if self.lines == NULL:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.lines)

    def load_state(self, const double[:, ::1] knots, const double[:, ::1] lines):
        """Load `knots` (f, value) and `lines` (f, half width, contrast); return the PSD (1/Hz)."""
        cdef Py_ssize_t i, grid_size = self.prior.knot_grid.shape[0]
        cdef LineProfile profile
        if not 3 <= knots.shape[0] <= grid_size or lines.shape[0] > self.prior.max_lines:
            raise ValueError(
                f"{knots.shape[0]} knots and {lines.shape[0]} lines are outside the prior: "
                f"expected 3 to {grid_size} knots and at most {self.prior.max_lines} lines"
            )
        self.spline.count, self.line_count = knots.shape[0], lines.shape[0]
        for i in range(self.spline.count):
            self.spline.grid_index[i] = bisect_right(
                &self.prior.knot_grid[1], grid_size - 1, knots[i, 0]
            )
            self.spline.value[i] = knots[i, 1]
        self.fill_continuum(self.spline, 0, self.spline.count - 1, &self.continuum[0])
        self.line_sum[:] = 0
        for i in range(self.line_count):
            self.lines[i] = convert_row_to_line(&lines[i, 0])
            profile = self.compute_profile(self.lines[i])
            self.add_line(profile, 1, self.find_support(profile), &self.line_sum[0])
        return np.add(self.continuum[:self.bin_count], self.line_sum[:self.bin_count])

    def set_data(self, const double[::1] power, double log_weight):
        """Set the likelihood of the loaded PSD S to ln L = -sum(power / S + log_weight ln S)."""
        cdef Py_ssize_t k
        if power.shape[0] != self.bin_count:
            raise ValueError(f"power has {power.shape[0]} bins, expected {self.bin_count}")
        self.log_weight, self.delta_log_likelihood = log_weight, 0
        for k in range(self.bin_count):
            self.power[k] = power[k]
            self.inverse[k] = 1 / (self.continuum[k] + self.line_sum[k])

    def get_rows(self):
        """Return the knots and the lines, in the format of `load_state`."""
        knots, lines = np.empty((self.spline.count, 2)), np.empty((self.line_count, 3))
        cdef double[:, ::1] out = knots
        cdef Py_ssize_t i
        for i in range(self.spline.count):
            out[i, 0], out[i, 1] = (
                self.prior.knot_grid[self.spline.grid_index[i]], self.spline.value[i]
            )
        out = lines
        for i in range(self.line_count):
            out[i, 0] = self.lines[i].frequency
            out[i, 1], out[i, 2] = exp(self.lines[i].log_width), exp(self.lines[i].log_contrast)
        return knots, lines

    cdef BinRange fill_continuum(
        self, Spline spline, Py_ssize_t low, Py_ssize_t high, double* out
    ) noexcept:
        """Write exp(baseline + spline) between knots `low` and `high`; return the bins written."""
        cdef Cubic cubic
        cdef Py_ssize_t i, start
        for i in range(low, high):
            start = self.grid_bins[spline.grid_index[i]]
            cubic.origin = spline.positions[spline.grid_index[i]]
            spline.compute_cubic(i, cubic.coefficients)
            loops.exponentiate_cubic(
                &self.log_frequencies[start],
                &self.baseline[start],
                out + start,
                self.grid_bins[spline.grid_index[i + 1]] - start,
                cubic,
            )
        return BinRange(
            self.grid_bins[spline.grid_index[low]], self.grid_bins[spline.grid_index[high]]
        )

    cdef LineProfile compute_profile(self, Line line) noexcept:
        cdef double position = (line.frequency - self.prior.line_min.frequency) * self.duration
        cdef double baseline = self.baseline[min(<Py_ssize_t>position, self.bin_count - 1)]
        cdef double level = exp(baseline + self.prior.interpolate_center(line.frequency))
        cdef double width = exp(line.log_width)
        cdef double corner = self.leakage_corner + 4 * width
        cdef double height = level * exp(line.log_contrast)
        return LineProfile(line.frequency, width, corner, height, level * self.line_cutoff)

    cdef BinRange find_support(self, LineProfile profile) noexcept:
        """Return a bin range that covers all of `profile` that exceeds its floor."""
        cdef double half_width = profile.width * sqrt(profile.height / profile.floor)
        half_width = min(half_width, cbrt(half_width * square(profile.corner)))
        return self.find_bins_near(profile.frequency, half_width * self.duration)

    cdef BinRange find_bins_near(self, double frequency, double half_width) noexcept:
        """Return the bins within `half_width` bins of `frequency` (Hz)."""
        cdef double center = (frequency - self.frequencies[0]) * self.duration
        cdef Py_ssize_t start = min(self.bin_count, max(0, <Py_ssize_t>ceil(center - half_width)))
        return BinRange(
            start, max(start, min(self.bin_count, <Py_ssize_t>floor(center + half_width) + 1))
        )

    cdef void add_line(
        self, LineProfile profile, double sign, BinRange bin_range, double* out
    ) noexcept:
        loops.add_line_profile(
            &self.frequencies[bin_range.start],
            out + bin_range.start,
            bin_range.stop - bin_range.start,
            profile,
            sign,
        )

    cdef double evaluate_local_spline(self, Py_ssize_t knot) noexcept:
        """Return the change in ln L for `proposed_spline`, changed at or just below `knot`."""
        return self.evaluate_knot_range(
            max(knot - 3, 0), min(knot + 3, self.proposed_spline.count - 1)
        )

    cdef double evaluate_spline(self, Spline spline) noexcept:
        """Propose `spline` in place of the current one; return the change in ln L."""
        self.proposed_spline.assign(spline)
        return self.evaluate_knot_range(0, spline.count - 1)

    cdef double evaluate_knot_range(self, Py_ssize_t low, Py_ssize_t high) noexcept:
        self.changed = self.fill_continuum(self.proposed_spline, low, high, &self.proposed[0])
        self.spline_changed = True
        return self.compute_delta(&self.proposed[0], &self.line_sum[0])

    cdef void propose_lines(self, const Line* lines, int removed_count, int added_count) noexcept:
        """Propose removing the first `removed_count` of up to four `lines`, and adding the rest.

        Sets `affected` to all the bins that change, and `core` to those near the lines' centres.
        """
        cdef int i
        self.removed_count, self.proposed_count = removed_count, removed_count + added_count
        self.core = self.affected = BinRange(self.bin_count, 0)
        for i in range(self.proposed_count):
            self.proposed_profiles[i] = self.compute_profile(lines[i])
            self.supports[i] = self.find_support(self.proposed_profiles[i])
            self.affected = merge_ranges(self.affected, self.supports[i])
            self.core = merge_ranges(
                self.core, self.find_bins_near(lines[i].frequency, CORE_HALF_WIDTH)
            )

    cdef double evaluate_lines(self, BinRange evaluated) noexcept:
        """Return the change in ln L of the bins in `evaluated` for the proposed lines."""
        cdef BinRange bin_range
        cdef int i
        self.changed, self.spline_changed = evaluated, False
        copy_range(&self.proposed[0], &self.line_sum[0], evaluated)
        for i in range(self.proposed_count):
            bin_range = intersect_ranges(evaluated, self.supports[i])
            self.add_line(
                self.proposed_profiles[i],
                -1 if i < self.removed_count else 1,
                bin_range,
                &self.proposed[0],
            )
        return self.compute_delta(&self.continuum[0], &self.proposed[0])

    cdef double compute_delta(self, const double* continuum, const double* line_sum) noexcept:
        cdef Py_ssize_t k = self.changed.start
        cdef WhittleTerms terms = WhittleTerms(
            &self.power[k],
            &self.frequency_mask[k],
            continuum + k,
            line_sum + k,
            &self.upper_bound[k],
            &self.penalty[k],
            &self.inverse[k],
            &self.proposed_inverse[k],
        )
        self.proposed_delta = loops.compute_whittle_delta(
            terms, self.changed.stop - k, self.log_weight
        )
        return self.proposed_delta

    cdef void accept_proposal(self) noexcept:
        """Accept the PSD that was last evaluated. The caller updates the list of lines."""
        copy_range(&self.inverse[0], &self.proposed_inverse[0], self.changed)
        self.delta_log_likelihood += self.proposed_delta
        if self.spline_changed:
            self.spline.assign(self.proposed_spline)
            copy_range(&self.continuum[0], &self.proposed[0], self.changed)
        else:
            copy_range(&self.line_sum[0], &self.proposed[0], self.changed)


cdef inline void copy_range(double* target, const double* source, BinRange bin_range) noexcept:
    memcpy(
        target + bin_range.start,
        source + bin_range.start,
        (bin_range.stop - bin_range.start) * sizeof(double),
    )


cdef inline BinRange intersect_ranges(BinRange a, BinRange b) noexcept:
    return BinRange(max(a.start, b.start), min(a.stop, b.stop))


cdef inline BinRange merge_ranges(BinRange a, BinRange b) noexcept:
    return BinRange(min(a.start, b.start), max(a.stop, b.stop))
