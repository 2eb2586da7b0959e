cimport cython

from chirpsieve_kernels.metropolis cimport RandomStream


@cython.final
cdef class StudentMixture:
    cdef Py_ssize_t dimension
    cdef double degrees_of_freedom
    cdef double[::1] cumulative_weights, peak_densities, cumulative_densities
    cdef const double[:, ::1] means
    cdef const double[:, :, ::1] cholesky_factors

    cdef void draw_sample(self, RandomStream rng, double* x) noexcept
    cdef void propose_pcn_step(self, RandomStream rng, double step_size, double* x) noexcept
    cdef double compute_density(self, const double* x) noexcept
    cdef double whiten_point(self, Py_ssize_t k, const double* x, double* z) noexcept
    cdef void unwhiten_point(self, Py_ssize_t k, const double* z, double* x) noexcept
