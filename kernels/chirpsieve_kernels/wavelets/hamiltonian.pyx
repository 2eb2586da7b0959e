"""Hamiltonian Monte Carlo on the shapes of all the wavelets in a time interval.

Loud overlapping wavelets are strongly correlated: individually each can move by 1 / SNR of its
extent, but jointly by a tenth of it, along curved degeneracies. Amplitudes are marginalised, as in
the other moves. Velocities are in units of each wavelet's extent, so kinetic energy depends on tau.
"""

cimport cython
from libc.math cimport INFINITY, M_PI, exp, log, sqrt

from chirpsieve_kernels.metropolis cimport square
from chirpsieve_kernels.wavelets.prior cimport compute_q
from chirpsieve_kernels.wavelets.wavelet_set cimport NO_INDEX, Wavelet

cdef enum:
    TIME, FREQUENCY, LOG_TAU

# Range of the time interval's length (s).
cdef double MIN_INTERVAL = 0.1, MAX_INTERVAL = 3
# Range of the step size, in units of the loudest wavelet's extent divided by its SNR.
cdef double MIN_STEP_SIZE = 0.25, MAX_STEP_SIZE = 1.6
# A trajectory has MIN_STEPS steps, plus one per SNR_PER_STEP of that SNR, up to MAX_STEPS.
cdef double MIN_STEPS = 20, SNR_PER_STEP = 8, MAX_STEPS = 128
# A trajectory is rejected as divergent once its energies span this range.
cdef double MAX_ENERGY_ERROR = 20


cdef inline double get_extent(WaveletShape shape, int axis) noexcept:
    return shape.tau if axis == TIME else 1 / (M_PI * shape.tau) if axis == FREQUENCY else 1


@cython.final
cdef class HamiltonianMove:
    """The Hamiltonian move on the wavelets in `wavelet_set`."""

    def __init__(self, WaveletSet wavelet_set):
        self.wavelet_set = wavelet_set
        self.likelihood_gradient = MarginalLikelihoodGradient(wavelet_set)

    cdef bint attempt_move(self, Py_ssize_t slot, RandomStream rng, double beta) noexcept:
        """Move the wavelets near `slot` at inverse temperature `beta`; return whether accepted."""
        if not self.select_group(slot, rng):
            return False
        cdef WaveletShape[MAX_GROUP_SIZE] initial_shapes
        cdef Wavelet* wavelet
        cdef MomentumState* state
        cdef double max_mass = 0
        cdef Py_ssize_t i
        cdef int axis
        for i in range(self.group.size):
            self.wavelet_set.resample_variance(self.group.members[i], rng)
            wavelet, state = &self.wavelet_set.wavelets[self.group.members[i]], &self.states[i]
            # The mass approximates the SNR through the variance, which the move leaves unchanged.
            initial_shapes[i], state.mass = wavelet.shape, sqrt(16 + beta * wavelet.variance)
            max_mass = max(max_mass, state.mass)
            for axis in range(3):
                state.momentum[axis] = sqrt(state.mass) * rng.draw_normal()
                state.momentum[axis] /= get_extent(wavelet.shape, axis)
        self.beta = beta
        self.wavelet_set.fix_other_amplitudes(&self.group, NO_INDEX)
        cdef double phase_factors = self.wavelet_set.multiply_phase_factors(&self.group)
        cdef double step_size = rng.draw_log_uniform(MIN_STEP_SIZE, MAX_STEP_SIZE) / sqrt(max_mass)
        cdef double step_count = min(MIN_STEPS + max_mass / SNR_PER_STEP, MAX_STEPS)
        cdef double log_ratio = self.integrate_leapfrog(step_size, <Py_ssize_t>step_count)
        if (
            log_ratio > -INFINITY
            and self.wavelet_set.accept_or_reject(&self.group, rng, log_ratio, phase_factors)
        ):
            return True
        for i in range(self.group.size):
            self.wavelet_set.wavelets[self.group.members[i]].shape = initial_shapes[i]
        self.likelihood_gradient.update_overlaps(&self.group)
        return False

    cdef bint select_group(self, Py_ssize_t seed_slot, RandomStream rng) noexcept:
        """Group the wavelets in a random interval around `seed_slot`; return whether valid.

        A valid group has 2 to MAX_GROUP_SIZE members. An interval's probability is proportional to
        its wavelet count, which is invariant because no wavelet can leave the interval.
        """
        cdef double length = rng.draw_log_uniform(MIN_INTERVAL, MAX_INTERVAL)
        cdef Py_ssize_t slot
        self.start_time = (
            self.wavelet_set.wavelets[seed_slot].shape.time - length * rng.draw_standard_uniform()
        )
        self.end_time, self.group.size = self.start_time + length, 0
        for slot in range(self.wavelet_set.count):
            if self.start_time < self.wavelet_set.wavelets[slot].shape.time < self.end_time:
                if self.group.size == MAX_GROUP_SIZE:
                    return False
                self.group.members[self.group.size] = slot
                self.group.size += 1
        return self.group.size > 1

    cdef double integrate_leapfrog(self, double step_size, Py_ssize_t step_count) noexcept:
        """Integrate a trajectory; return initial minus final energy, or -inf if it diverges."""
        cdef double initial = self.compute_kinetic_energy() - self.evaluate_log_density()
        cdef double energy = initial, min_energy = initial, max_energy = initial
        cdef WaveletShape* shape
        cdef Py_ssize_t i, _
        cdef int axis
        for _ in range(step_count):
            self.update_momenta(step_size / 2)
            for i in range(self.group.size):
                shape = &self.wavelet_set.wavelets[self.group.members[i]].shape
                for axis in range(3):
                    self.update_position(shape, &self.states[i], axis, step_size / 2)
                for axis in range(2, -1, -1):
                    self.update_position(shape, &self.states[i], axis, step_size / 2)
            energy = -self.evaluate_log_density()
            self.update_momenta(step_size / 2)
            energy += self.compute_kinetic_energy()
            if not max_energy - MAX_ENERGY_ERROR < energy < min_energy + MAX_ENERGY_ERROR:
                return -INFINITY
            min_energy, max_energy = min(min_energy, energy), max(max_energy, energy)
        return initial - energy

    cdef double evaluate_log_density(self) noexcept:
        """Return the log density in (t0, f0, ln tau), and store its gradient in `gradient`.

        The gradient omits the terms from the prior's bounds.
        """
        self.likelihood_gradient.update_overlaps(&self.group)
        cdef double total = self.wavelet_set.compute_log_marginal_likelihood(
            &self.group, 0, self.beta
        )
        self.likelihood_gradient.compute_gradient(&self.group, self.beta, self.gradient)
        cdef WaveletShape shape
        cdef Py_ssize_t i
        for i in range(self.group.size):
            shape = self.wavelet_set.wavelets[self.group.members[i]].shape
            total += log(self.wavelet_set.prior.compute_shape_density(shape) * compute_q(shape))
            self.gradient[3 * i + FREQUENCY] += get_extent(shape, FREQUENCY) / shape.frequency
            self.gradient[3 * i + LOG_TAU] += 1
        return total

    cdef double compute_kinetic_energy(self) noexcept:
        cdef double total = 0, momentum
        cdef Py_ssize_t i
        cdef int axis
        for i in range(self.group.size):
            for axis in range(3):
                momentum = self.states[i].momentum[axis]
                momentum *= get_extent(self.wavelet_set.wavelets[self.group.members[i]].shape, axis)
                total += square(momentum) / (2 * self.states[i].mass)
        return total

    cdef void update_momenta(self, double step_size) noexcept:
        cdef WaveletShape shape
        cdef Py_ssize_t i
        cdef int axis
        for i in range(self.group.size):
            shape = self.wavelet_set.wavelets[self.group.members[i]].shape
            for axis in range(3):
                self.states[i].momentum[axis] += (
                    step_size * self.gradient[3 * i + axis] / get_extent(shape, axis)
                )

    cdef void update_position(
        self, WaveletShape* shape, MomentumState* state, int axis, double step_size
    ) noexcept:
        """Apply the exact kinetic flow along `axis`, or reflect at the prior's bounds."""
        cdef double momentum = state.momentum[axis]
        cdef double displacement = (
            step_size * momentum * square(get_extent(shape[0], axis)) / state.mass
        )
        cdef double log_tau_impulse = 0
        cdef WaveletShape proposed = shape[0]
        if axis == TIME:
            proposed.time, log_tau_impulse = proposed.time + displacement, -momentum * displacement
        elif axis == FREQUENCY:
            proposed.frequency, log_tau_impulse = (
                proposed.frequency + displacement, momentum * displacement
            )
        else:
            proposed.tau *= exp(displacement)
        if (
            self.start_time < proposed.time < self.end_time
            and self.wavelet_set.prior.compute_shape_density(proposed) > 0
        ):
            shape[0] = proposed
            state.momentum[<int>LOG_TAU] += log_tau_impulse
        else:
            state.momentum[axis] = -momentum
