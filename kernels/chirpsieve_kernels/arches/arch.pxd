cimport cython

from chirpsieve_kernels.arches.grid cimport HARMONICS, Track
from chirpsieve_kernels.metropolis cimport RandomStream


@cython.final
cdef class Arch:
    cdef Track track
    cdef Py_ssize_t[HARMONICS] term_counts
    cdef object terms, variances, basis, gram, amplitudes, strain
    cdef double complex[:, ::1] cholesky
    cdef double complex[::1] whitened_mean

    cdef Arch append_terms(self, terms, variances, basis)
    cdef Arch truncate_terms(self, Py_ssize_t harmonic, Py_ssize_t order)
    cdef double compute_log_marginal_likelihood(self, target, double beta) except? -1
    cdef void draw_amplitudes(self, RandomStream rng)


cdef Arch create_arch(const Track* track, terms, variances, basis, gram=*)
