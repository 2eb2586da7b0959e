"""Reversible-jump moves of one detector's wavelets.

Every move proposes shapes only. The amplitudes of the wavelet and of its neighbours are
marginalised in the acceptance ratio and then redrawn jointly, so the neighbours compensate for a
birth, a death or a change of shape.
"""

cimport cython
from libc.math cimport log, sqrt

from chirpsieve_kernels.metropolis cimport Sampler
from chirpsieve_kernels.wavelets.hamiltonian cimport HamiltonianMove
from chirpsieve_kernels.wavelets.overlaps cimport WaveletShape
from chirpsieve_kernels.wavelets.prior cimport WaveletPrior
from chirpsieve_kernels.wavelets.proposals cimport (
    BirthMap,
    compute_nearby_density,
    draw_nearby_shape,
)
from chirpsieve_kernels.wavelets.wavelet_set cimport NO_INDEX, Wavelet, WaveletGroup, WaveletSet

MOVE_NAMES = ("jump_map", "jump_near", "shift", "relocate", "redraw", "glide")

# In the order of MOVE_NAMES, which are output keys.
cdef enum:
    JUMP_MAP, JUMP_NEAR, SHIFT, RELOCATE, REDRAW, HAMILTONIAN

# Sigma of a birth near an existing wavelet, in units of that wavelet's extent.
cdef double NEARBY_SIGMA = 0.9


@cython.final
cdef class WaveletSampler(Sampler):
    """Samples `wavelet_set` in place, proposing new shapes from `birth_map`."""

    cdef WaveletSet wavelet_set
    cdef WaveletPrior prior
    cdef BirthMap birth_map
    cdef HamiltonianMove hamiltonian

    def __init__(self, WaveletSet wavelet_set, BirthMap birth_map):
        self.wavelet_set, self.prior, self.birth_map = wavelet_set, wavelet_set.prior, birth_map
        self.hamiltonian = HamiltonianMove(wavelet_set)

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        cdef bint is_jump = move == JUMP_MAP or move == JUMP_NEAR
        if is_jump and self.rng.draw_standard_uniform() < 0.5:
            return self.attempt_birth(move == JUMP_NEAR)
        if self.wavelet_set.count == 0:
            return False
        cdef Py_ssize_t slot = self.rng.draw_integer(self.wavelet_set.count)
        if move == HAMILTONIAN:
            return self.hamiltonian.attempt_move(slot, self.rng, self.beta)
        self.wavelet_set.resample_variance(slot, self.rng)
        if is_jump:
            return self.attempt_death(slot, move == JUMP_NEAR)
        if move == SHIFT:
            return self.attempt_shift(slot)
        if move == RELOCATE:
            return self.attempt_relocation(slot)
        return self.attempt_exchange(slot, slot, 0)

    cdef bint attempt_birth(self, bint is_nearby) noexcept:
        cdef Py_ssize_t count = self.wavelet_set.count
        cdef WaveletShape shape
        if count == self.prior.max_count or (is_nearby and count == 0):
            return False
        if is_nearby:
            shape = draw_nearby_shape(
                self.rng,
                self.wavelet_set.wavelets[self.rng.draw_integer(count)].shape,
                NEARBY_SIGMA,
            )
        else:
            shape = self.birth_map.draw_shape(self.rng)
        if self.prior.compute_shape_density(shape) == 0:
            return False
        self.wavelet_set.set_shape(count, shape, NO_INDEX)
        self.wavelet_set.wavelets[count].variance = self.prior.draw_variance(self.rng)
        return self.attempt_exchange(
            NO_INDEX, count, -self.compute_log_birth_ratio(shape, NO_INDEX, is_nearby)
        )

    cdef bint attempt_death(self, Py_ssize_t slot, bint is_nearby) noexcept:
        if is_nearby and self.wavelet_set.count == 1:
            return False
        cdef WaveletShape shape = self.wavelet_set.wavelets[slot].shape
        return self.attempt_exchange(
            slot, NO_INDEX, self.compute_log_birth_ratio(shape, slot, is_nearby)
        )

    cdef double compute_log_birth_ratio(
        self, WaveletShape shape, Py_ssize_t excluded, bint is_nearby
    ) noexcept:
        """Return ln(birth proposal density / prior density), given all slots but `excluded`."""
        cdef double density = 0
        cdef Py_ssize_t j
        if is_nearby:
            for j in range(self.wavelet_set.count):
                if j != excluded:
                    density += compute_nearby_density(
                        shape, self.wavelet_set.wavelets[j].shape, NEARBY_SIGMA
                    )
            density /= self.wavelet_set.count - (excluded != NO_INDEX)
        else:
            density = self.birth_map.compute_density(shape)
        return log(
            density * self.prior.snr_prior.normalization / self.prior.compute_shape_density(shape)
        )

    cdef bint attempt_shift(self, Py_ssize_t slot) noexcept:
        # The move leaves the variance unchanged, so unlike the SNR it may set the step size.
        cdef Wavelet* old = &self.wavelet_set.wavelets[slot]
        cdef double snr = sqrt(16 + self.beta * old.variance)
        # An isolated wavelet can move by 1 / SNR; much farther if its neighbours compensate.
        cdef double scale = self.rng.draw_log_uniform(1 / snr, 1.5 / sqrt(snr))
        cdef WaveletShape shape = draw_nearby_shape(self.rng, old.shape, scale)
        if self.prior.compute_shape_density(shape) == 0:
            return False
        cdef double reverse_density = compute_nearby_density(old.shape, shape, scale)
        cdef double forward_density = compute_nearby_density(shape, old.shape, scale)
        return self.attempt_replacement(slot, shape, reverse_density / forward_density)

    cdef bint attempt_relocation(self, Py_ssize_t slot) noexcept:
        cdef WaveletShape shape = self.birth_map.draw_shape(self.rng)
        if self.prior.compute_shape_density(shape) == 0:
            return False
        cdef double reverse_density = self.birth_map.compute_density(
            self.wavelet_set.wavelets[slot].shape
        )
        return self.attempt_replacement(
            slot, shape, reverse_density / self.birth_map.compute_density(shape)
        )

    cdef bint attempt_replacement(
        self, Py_ssize_t slot, WaveletShape shape, double hastings_ratio
    ) noexcept:
        cdef Wavelet* old = &self.wavelet_set.wavelets[slot]
        cdef double prior_ratio = (
            self.prior.compute_shape_density(shape) / self.prior.compute_shape_density(old.shape)
        )
        self.wavelet_set.set_shape(self.wavelet_set.count, shape, slot)
        self.wavelet_set.wavelets[self.wavelet_set.count].variance = old.variance
        return self.attempt_exchange(
            slot, self.wavelet_set.count, log(prior_ratio * hastings_ratio)
        )

    cdef bint attempt_exchange(self, Py_ssize_t old, Py_ssize_t new, double log_ratio) noexcept:
        """Accept or reject replacing slot `old` with slot `new`; either may be NO_INDEX.

        `log_ratio` contains the prior and proposal terms of the shapes.
        """
        cdef WaveletGroup group
        cdef Py_ssize_t i
        self.wavelet_set.find_neighbors(old, new, &group)
        cdef Py_ssize_t neighbor_count = group.size
        for i in range(neighbor_count):
            self.wavelet_set.resample_variance(group.members[i], self.rng)
        self.wavelet_set.fix_other_amplitudes(&group, old)
        self.wavelet_set.compute_log_marginal_likelihood(&group, 0, self.beta)

        group.members[neighbor_count], group.size = old, neighbor_count + (old != NO_INDEX)
        log_ratio -= self.wavelet_set.compute_log_marginal_likelihood(
            &group, neighbor_count, self.beta
        )
        cdef double phase_factors = self.wavelet_set.multiply_phase_factors(&group)

        group.members[neighbor_count], group.size = new, neighbor_count + (new != NO_INDEX)
        log_ratio += self.wavelet_set.compute_log_marginal_likelihood(
            &group, neighbor_count, self.beta
        )
        if not self.wavelet_set.accept_or_reject(&group, self.rng, log_ratio, phase_factors):
            return False
        if old == NO_INDEX:
            self.wavelet_set.count += 1
        elif new == NO_INDEX:
            self.wavelet_set.count -= 1
            self.wavelet_set.copy_slot(self.wavelet_set.count, old)
        elif new != old:
            self.wavelet_set.copy_slot(new, old)
        return True
