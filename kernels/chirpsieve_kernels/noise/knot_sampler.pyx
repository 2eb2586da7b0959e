"""Reversible-jump moves of the PSD's spline knots."""

cimport cython
from libc.math cimport log, sqrt

from chirpsieve_kernels.metropolis cimport Sampler, square
from chirpsieve_kernels.noise.prior cimport NoisePrior, compute_normal_density
from chirpsieve_kernels.noise.spectrum cimport Spectrum
from chirpsieve_kernels.noise.spline cimport Spline

MOVE_NAMES = ("knot_jump", "knot_value", "knot_slide")

cdef enum:
    JUMP, VALUE, SLIDE

# Probability of drawing a new knot's value from the prior, which lets outlying knots be removed.
cdef double PRIOR_DRAW_PROBABILITY = 0.2
# Probability of sliding to an adjacent grid point, the only slide that long segments accept.
cdef double ADJACENT_PROBABILITY = 0.5


@cython.final
cdef class KnotSampler(Sampler):
    """Samples the knots of `spectrum` in place. Its data are tempered, so beta is not used."""

    cdef Spectrum spectrum
    cdef NoisePrior prior
    cdef Spline current, proposed
    cdef Py_ssize_t interior_count

    def __init__(self, Spectrum spectrum):
        self.spectrum, self.prior = spectrum, spectrum.prior
        self.current, self.proposed = spectrum.spline, spectrum.proposed_spline
        self.interior_count = self.prior.knot_grid.shape[0] - 2

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        self.proposed.assign(self.current)
        if move == JUMP:
            return (
                self.attempt_birth()
                if self.rng.draw_standard_uniform() < 0.5
                else self.attempt_death()
            )
        return self.attempt_value_step() if move == VALUE else self.attempt_slide()

    cdef bint attempt_birth(self) noexcept:
        cdef Py_ssize_t grid_index = 1 + self.rng.draw_integer(self.interior_count)
        cdef Py_ssize_t interval = self.current.find_interval(grid_index)
        cdef double value
        if (
            self.current.count == self.prior.max_knots
            or self.current.grid_index[interval] == grid_index
        ):
            return False
        if self.rng.draw_standard_uniform() < PRIOR_DRAW_PROBABILITY:
            value = self.prior.draw_knot(self.rng, grid_index)
        else:
            value = self.current.evaluate(grid_index)
            value += (
                self.estimate_sigma(self.current, interval, interval + 1, grid_index)
                * self.rng.draw_normal()
            )
        self.proposed.insert_knot(interval + 1, grid_index, value)
        return self.accept_or_reject(
            interval + 1, self.compute_birth_ratio(self.current, grid_index, value)
        )

    cdef bint attempt_death(self) noexcept:
        if self.current.count == self.prior.min_knots:
            return False
        cdef Py_ssize_t knot = 1 + self.rng.draw_integer(self.current.count - 2)
        self.proposed.remove_knot(knot)
        return self.accept_or_reject(
            knot,
            1 / self.compute_birth_ratio(
                self.proposed, self.current.grid_index[knot], self.current.value[knot]
            ),
        )

    cdef double compute_birth_ratio(
        self, Spline reduced, Py_ssize_t grid_index, double value
    ) noexcept:
        """Return the prior ratio times the Hastings ratio of adding a knot to `reduced`."""
        cdef Py_ssize_t interval = reduced.find_interval(grid_index)
        cdef double prior = self.prior.compute_knot_density(grid_index, value)
        cdef double proposal = (
            PRIOR_DRAW_PROBABILITY * prior
            + (1 - PRIOR_DRAW_PROBABILITY)
            * compute_normal_density(
                value - reduced.evaluate(grid_index),
                self.estimate_sigma(reduced, interval, interval + 1, grid_index),
            )
        )
        return prior / proposal * self.interior_count / (self.interior_count - (reduced.count - 2))

    cdef bint attempt_value_step(self) noexcept:
        cdef Py_ssize_t knot = self.rng.draw_integer(self.current.count)
        cdef Py_ssize_t grid_index = self.current.grid_index[knot]
        cdef double step = (
            self.rng.draw_log_uniform(0.7, 4)
            * self.estimate_sigma(
                self.current, max(knot - 1, 0), min(knot + 1, self.current.count - 1), grid_index
            )
        )
        self.proposed.value[knot] += step * self.rng.draw_normal()
        return self.accept_or_reject(knot, self.compute_prior_ratio(knot))

    cdef bint attempt_slide(self) noexcept:
        """Move a knot between its neighbours, keeping its offset from the prior's centre."""
        cdef Py_ssize_t knot = 1 + self.rng.draw_integer(self.current.count - 2)
        cdef Py_ssize_t old_index = self.current.grid_index[knot]
        cdef Py_ssize_t low = self.current.grid_index[knot - 1] + 1
        cdef Py_ssize_t free_count = self.current.grid_index[knot + 1] - low - 1
        if free_count == 0:
            return False
        cdef Py_ssize_t grid_index = low + self.rng.draw_integer(free_count)
        grid_index += grid_index >= old_index
        if self.rng.draw_standard_uniform() < ADJACENT_PROBABILITY:
            grid_index = old_index - 1 + 2 * self.rng.draw_integer(2)
            if not low <= grid_index <= low + free_count:
                return False
        self.proposed.grid_index[knot] = grid_index
        self.proposed.value[knot] += self.prior.center[grid_index] - self.prior.center[old_index]
        return self.accept_or_reject(knot, self.compute_prior_ratio(knot))

    cdef double compute_prior_ratio(self, Py_ssize_t knot) noexcept:
        cdef Py_ssize_t old_index = self.current.grid_index[knot]
        cdef Py_ssize_t new_index = self.proposed.grid_index[knot]
        return (
            self.prior.compute_knot_density(new_index, self.proposed.value[knot])
            / self.prior.compute_knot_density(old_index, self.current.value[knot])
        )

    cdef double estimate_sigma(
        self, Spline spline, Py_ssize_t low, Py_ssize_t high, Py_ssize_t grid_index
    ) noexcept:
        """Estimate the posterior sigma of ln S at `grid_index`, between knots `low` and `high`."""
        cdef Py_ssize_t* grid_bins = &self.spectrum.grid_bins[0]
        cdef double bin_count = (
            grid_bins[spline.grid_index[high]] - grid_bins[spline.grid_index[low]]
        )
        cdef double data_precision = self.spectrum.log_weight * bin_count / 3
        return 1 / sqrt(data_precision + 1 / square(self.prior.sigma[grid_index]))

    cdef bint accept_or_reject(self, Py_ssize_t knot, double ratio) noexcept:
        if (
            ratio > 0
            and self.rng.accept_or_reject(log(ratio) + self.spectrum.evaluate_local_spline(knot))
        ):
            self.spectrum.accept_proposal()
            return True
        return False
