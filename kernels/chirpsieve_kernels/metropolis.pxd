cimport cython
from numpy.random cimport bitgen_t


@cython.final
cdef class RandomStream:
    cdef object generator  # owns the state that bit_generator points to
    cdef bitgen_t* bit_generator

    cdef double draw_standard_uniform(self) noexcept
    cdef double draw_uniform(self, double low, double high) noexcept
    cdef double draw_normal(self) noexcept
    cdef double draw_gamma(self, double shape) noexcept
    cdef double draw_inverse_gaussian(self, double mean, double shape) noexcept
    cdef double draw_log_uniform(self, double low, double high) noexcept
    cdef Py_ssize_t draw_integer(self, Py_ssize_t count) noexcept
    cdef Py_ssize_t draw_categorical(
        self, const double* cumulative_weights, Py_ssize_t count
    ) noexcept
    cdef bint accept_or_reject(self, double log_ratio) noexcept


cdef class Sampler:
    cdef RandomStream rng
    cdef double beta

    cdef int attempt_move(self, Py_ssize_t move) except -1


cdef inline double square(double x) noexcept nogil:
    return x * x


cdef inline Py_ssize_t bisect_right(
    const double* sorted_values, Py_ssize_t count, double x
) noexcept nogil:
    """Return how many of the first `count` entries of `sorted_values` are at most `x`."""
    cdef Py_ssize_t low = 0, middle
    while low < count:
        middle = (low + count) // 2
        if sorted_values[middle] <= x:
            low = middle + 1
        else:
            count = middle
    return low
