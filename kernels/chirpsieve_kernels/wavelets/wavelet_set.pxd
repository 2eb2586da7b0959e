cimport cython

from chirpsieve_kernels.metropolis cimport RandomStream
from chirpsieve_kernels.wavelets.overlaps cimport FrequencySeries, WaveletShape
from chirpsieve_kernels.wavelets.prior cimport WaveletPrior

cdef enum:
    NO_INDEX = -1
    MAX_GROUP_SIZE = 24


cdef struct Wavelet:
    WaveletShape shape
    double[2] norms
    double[2] x
    double[2] projection
    double variance


# Wavelets whose amplitudes are marginalised jointly, and the Gaussian conditional of those
# amplitudes: the Cholesky factor L of its precision, and L^T times its mean.
cdef struct WaveletGroup:
    Py_ssize_t size
    Py_ssize_t[MAX_GROUP_SIZE] members
    double[2 * MAX_GROUP_SIZE][2 * MAX_GROUP_SIZE] cholesky
    double[2 * MAX_GROUP_SIZE] whitened_mean


@cython.final
cdef class WaveletSet:
    cdef WaveletPrior prior
    cdef FrequencySeries weights, data
    cdef Wavelet* wavelets
    cdef Py_ssize_t count
    cdef double[:, ::1] gram
    cdef double[::1] fixed_x

    cdef void set_shape(self, Py_ssize_t slot, WaveletShape shape, Py_ssize_t excluded) noexcept
    cdef void store_overlap(self, Py_ssize_t slot, Py_ssize_t other, const double* block) noexcept
    cdef void copy_slot(self, Py_ssize_t source, Py_ssize_t target) noexcept
    cdef double compute_squared_overlap(self, Py_ssize_t i, Py_ssize_t j) noexcept
    cdef void find_neighbors(self, Py_ssize_t old, Py_ssize_t new, WaveletGroup* group) noexcept
    cdef void fix_other_amplitudes(self, const WaveletGroup* group, Py_ssize_t excluded) noexcept
    cdef double compute_log_marginal_likelihood(
        self, WaveletGroup* group, Py_ssize_t factored_count, double beta
    ) noexcept
    cdef void draw_amplitudes(self, WaveletGroup* group, RandomStream rng, double* x) noexcept
    cdef void resample_variance(self, Py_ssize_t slot, RandomStream rng) noexcept
    cdef double multiply_phase_factors(self, const WaveletGroup* group) noexcept
    cdef bint accept_or_reject(
        self, WaveletGroup* group, RandomStream rng, double log_ratio, double phase_factors
    ) noexcept
