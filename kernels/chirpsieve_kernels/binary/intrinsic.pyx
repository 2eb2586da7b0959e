"""Moves of the masses, spins and tidal deformabilities.

Time, phase and distance are adjusted so that the signal's arrival time, phase and amplitude stay
fixed in every detector. Proposals use coordinates that decorrelate the posterior: spins with
similar bounds are replaced by chi_eff and chi_1 - chi_2, and then each coordinate's shear
coefficient times the symmetric mass ratio is subtracted from it. Both have unit Jacobian.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, floor, log

from chirpsieve_kernels.binary.likelihood cimport BinaryLikelihood, MatchedFilter, Projection
from chirpsieve_kernels.binary.mixture cimport StudentMixture
from chirpsieve_kernels.binary.prior cimport BinaryPrior
from chirpsieve_kernels.binary.relative_binning cimport Template
from chirpsieve_kernels.binary.source cimport INTRINSIC_SIZE, IntrinsicParameters, SourceParameters
from chirpsieve_kernels.metropolis cimport Sampler, square

MOVE_NAMES = ("fitted", "fisher", "differential", "small", "prior")

cdef enum:
    FITTED, FISHER, DIFFERENTIAL, SMALL, PRIOR


cdef void apply_shear(double* x, const double* shear_coefficients, double sign) noexcept:
    cdef double eta = x[1] / square(1 + x[1])
    cdef Py_ssize_t i
    for i in range(INTRINSIC_SIZE):
        if i != 1:
            x[i] += sign * shear_coefficients[i] * eta


cpdef bint should_combine_spins(double width_1, double width_2) noexcept:
    """Return whether spins with the prior widths `width_1` and `width_2` are proposed jointly.

    If one is much narrower, or fixed, a step in chi_eff or chi_1 - chi_2 would leave its bounds.
    """
    return min(width_1, width_2) > max(width_1, width_2) / 2


cdef void decorrelate_intrinsic(
    double* x, const double* shear_coefficients, bint combine_spins
) noexcept:
    """Convert the intrinsic parameters `x` to the proposals' coordinates, in place."""
    if combine_spins:
        x[2], x[3] = (x[2] + x[1] * x[3]) / (1 + x[1]), x[2] - x[3]
    apply_shear(x, shear_coefficients, -1)


cdef void restore_intrinsic(
    double* x, const double* shear_coefficients, bint combine_spins
) noexcept:
    """Invert `decorrelate_intrinsic`."""
    apply_shear(x, shear_coefficients, 1)
    if combine_spins:
        x[2], x[3] = x[2] + x[1] * x[3] / (1 + x[1]), x[2] - x[3] / (1 + x[1])


cdef void propose_fisher_step(
    RandomStream rng, const double[:, ::1] fisher_directions, double* y
) noexcept:
    """Move `y` along a random row of `fisher_directions`, by about that row's length."""
    cdef Py_ssize_t a = rng.draw_integer(fisher_directions.shape[0]), i
    cdef double step = rng.draw_log_uniform(0.5, 3) * rng.draw_normal()
    for i in range(fisher_directions.shape[1]):
        y[i] += step * fisher_directions[a, i]


cdef void propose_differential_step(
    RandomStream rng, const double[:, ::1] history, double* y
) noexcept:
    """Differential evolution: move `y` along the difference of two rows of `history`."""
    cdef Py_ssize_t a = rng.draw_integer(history.shape[0])
    cdef Py_ssize_t b = rng.draw_integer(history.shape[0]), i
    # A unit step jumps between modes.
    cdef double step = 1 if rng.draw_standard_uniform() < 0.1 else rng.draw_log_uniform(0.1, 1)
    for i in range(history.shape[1]):
        y[i] += step * (history[a, i] - history[b, i])


def convert_coordinates(
    rows, const double[::1] shear_coefficients, bint to_coordinates, bint combine_spins=True
):
    """Convert between intrinsic parameters and the proposals' coordinates.

    Args:
        rows: One point per row. Columns after the sixth are dropped.
        shear_coefficients: The slope of each coordinate in the symmetric mass ratio.
        to_coordinates: Whether `rows` are parameters to convert to coordinates, or the reverse.
        combine_spins: The result of `should_combine_spins` for the prior.
    """
    result = np.array(rows[:, :INTRINSIC_SIZE], order="C")
    cdef double[:, ::1] x = result
    cdef Py_ssize_t i
    for i in range(x.shape[0]):
        if to_coordinates:
            decorrelate_intrinsic(&x[i, 0], &shear_coefficients[0], combine_spins)
        else:
            restore_intrinsic(&x[i, 0], &shear_coefficients[0], combine_spins)
    return result


@cython.final
cdef class IntrinsicSampler(Sampler):
    """Samples the intrinsic parameters of an aligned-spin binary.

    Args:
        likelihood: Holds the binary, which `run` updates. Its data must already be set.
        prior: The binary's prior.
        free_indices: The indices of the coordinates that the prior does not fix.
        shear_coefficients: The slope of each coordinate in the symmetric mass ratio.
        history: Past samples of the free coordinates, one per row.
        fisher_directions: The Fisher matrix's eigenvectors in the free coordinates, one per row,
            each scaled to one standard deviation.
        mixture: A fit to the posterior of the free coordinates.
    """

    cdef BinaryLikelihood likelihood
    cdef BinaryPrior prior
    cdef StudentMixture mixture
    cdef MatchedFilter proposed_filter
    cdef Projection projection
    cdef double log_likelihood
    cdef bint combine_spins
    cdef const long long[::1] free_indices
    cdef const double[::1] shear_coefficients
    cdef const double[:, ::1] history, fisher_directions

    def __init__(
        self,
        BinaryLikelihood likelihood,
        BinaryPrior prior,
        free_indices,
        shear_coefficients,
        history,
        fisher_directions,
        StudentMixture mixture,
    ):
        self.likelihood, self.prior = likelihood, prior
        self.free_indices, self.shear_coefficients = free_indices, shear_coefficients
        self.history, self.fisher_directions, self.mixture = history, fisher_directions, mixture
        self.combine_spins = should_combine_spins(
            prior.upper_bounds.intrinsic.spin_1 - prior.lower_bounds.intrinsic.spin_1,
            prior.upper_bounds.intrinsic.spin_2 - prior.lower_bounds.intrinsic.spin_2,
        )
        self.proposed_filter = MatchedFilter(
            likelihood.network.detector_count, likelihood.waveform_ratio.grid_size
        )
        self.projection = likelihood.compute_projection()
        self.log_likelihood = likelihood.compute_log_likelihood(likelihood.filter, &self.projection)

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        cdef IntrinsicParameters proposed = self.likelihood.source.intrinsic
        cdef double* x = <double*>&proposed
        cdef const double* low = <const double*>&self.prior.lower_bounds
        cdef const double* high = <const double*>&self.prior.upper_bounds
        cdef double[INTRINSIC_SIZE] y
        cdef double hastings_ratio
        cdef Py_ssize_t i
        if self.free_indices.shape[0] == 0:
            return False
        if move == PRIOR:
            for i in range(INTRINSIC_SIZE):
                x[i] = self.rng.draw_uniform(low[i], high[i])
            return self.accept_or_reject(&proposed, 1)
        if move == SMALL:
            i = self.free_indices[self.rng.draw_integer(self.free_indices.shape[0])]
            x[i] += (
                (high[i] - low[i]) * self.rng.draw_log_uniform(1e-4, 0.3) * self.rng.draw_normal()
            )
            return self.accept_or_reject(&proposed, 1)
        decorrelate_intrinsic(x, &self.shear_coefficients[0], self.combine_spins)
        for i in range(self.free_indices.shape[0]):
            y[i] = x[self.free_indices[i]]
        hastings_ratio = self.propose_coordinates(move, y)
        for i in range(self.free_indices.shape[0]):
            x[self.free_indices[i]] = y[i]
        restore_intrinsic(x, &self.shear_coefficients[0], self.combine_spins)
        return self.accept_or_reject(&proposed, hastings_ratio)

    cdef double propose_coordinates(self, Py_ssize_t move, double* y) noexcept:
        """Move the free coordinates `y`, and return the Hastings ratio."""
        cdef double density
        if move == FITTED:
            density = self.mixture.compute_density(y)
            self.mixture.draw_sample(self.rng, y)
            return density / self.mixture.compute_density(y)
        if move == FISHER:
            propose_fisher_step(self.rng, self.fisher_directions, y)
        else:
            propose_differential_step(self.rng, self.history, y)
        return 1

    cdef int accept_or_reject(
        self, const IntrinsicParameters* proposed, double hastings_ratio
    ) except -1:
        cdef SourceParameters* source = &self.likelihood.source
        cdef double odds = self.prior.compute_intrinsic_density(proposed)
        if odds == 0:
            return False
        cdef Template old = self.likelihood.filter.template, new = self.proposed_filter.template
        self.likelihood.waveform_ratio.compute_template(new, proposed)
        cdef double scale = new.norm / old.norm, time = source.time + old.delay - new.delay
        cdef Projection projection = self.projection
        cdef Py_ssize_t d
        if self.prior.draw_fixed_distance_flag(self.rng):
            for d in range(self.likelihood.network.detector_count):
                projection.gain[d] = projection.gain[d] * scale
            scale = 1
        if not self.prior.contains(source.distance * scale, time):
            return False
        # The distance prior gives two powers of the distance's scale, and the Jacobian the third.
        odds *= scale * scale * scale / self.prior.compute_intrinsic_density(&source.intrinsic)
        cdef double log_odds = (
            log(odds * hastings_ratio)
            + self.prior.compute_log_distance_weight(source.distance * scale)
            - self.prior.compute_log_distance_weight(source.distance)
        )
        self.likelihood.update_filter(self.proposed_filter)
        cdef double log_likelihood = self.likelihood.compute_log_likelihood(
            self.proposed_filter, &projection
        )
        if not self.rng.accept_or_reject(
            self.beta * (log_likelihood - self.log_likelihood) + log_odds
        ):
            return False
        source.intrinsic, source.time = proposed[0], time
        source.distance *= scale
        source.phase += (old.phase - new.phase) / 2
        source.phase -= 2 * M_PI * floor(source.phase / (2 * M_PI))
        self.likelihood.filter, self.proposed_filter = self.proposed_filter, self.likelihood.filter
        self.log_likelihood, self.projection = log_likelihood, projection
        return True
