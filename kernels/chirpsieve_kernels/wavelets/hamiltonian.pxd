cimport cython

from chirpsieve_kernels.metropolis cimport RandomStream
from chirpsieve_kernels.wavelets.gradient cimport MarginalLikelihoodGradient
from chirpsieve_kernels.wavelets.overlaps cimport WaveletShape
from chirpsieve_kernels.wavelets.wavelet_set cimport MAX_GROUP_SIZE, WaveletGroup, WaveletSet


# One wavelet's mass, and its momenta conjugate to t0, f0 and ln tau.
cdef struct MomentumState:
    double mass
    double[3] momentum


@cython.final
cdef class HamiltonianMove:
    cdef WaveletSet wavelet_set
    cdef MarginalLikelihoodGradient likelihood_gradient
    cdef WaveletGroup group
    cdef MomentumState[MAX_GROUP_SIZE] states
    cdef double[3 * MAX_GROUP_SIZE] gradient
    cdef double beta, start_time, end_time

    cdef bint attempt_move(self, Py_ssize_t slot, RandomStream rng, double beta) noexcept
    cdef bint select_group(self, Py_ssize_t seed_slot, RandomStream rng) noexcept
    cdef double integrate_leapfrog(self, double step_size, Py_ssize_t step_count) noexcept
    cdef double evaluate_log_density(self) noexcept
    cdef double compute_kinetic_energy(self) noexcept
    cdef void update_momenta(self, double step_size) noexcept
    cdef void update_position(
        self, WaveletShape* shape, MomentumState* state, int axis, double step_size
    ) noexcept
