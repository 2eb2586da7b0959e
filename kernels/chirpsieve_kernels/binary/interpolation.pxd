cimport cython


# Two nodes contribute to the same point only if their indices differ by at most BANDWIDTH // 2.
cdef enum:
    BANDWIDTH = 7


@cython.final
cdef class CubicInterpolator:
    cdef Py_ssize_t node_count
    cdef Py_ssize_t[::1] first_nodes
    cdef double[:, ::1] weights

    cdef void apply_forward(self, const double complex* values, double complex* out) noexcept
    cdef void apply_transpose(self, const double complex* terms, double complex* out) noexcept
    cdef void compute_banded_matrix(self, const double complex* terms, double complex* out) noexcept
