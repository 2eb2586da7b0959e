cimport cython

from chirpsieve_kernels.metropolis cimport RandomStream
from chirpsieve_kernels.wavelets.overlaps cimport WaveletShape


@cython.final
cdef class BirthMap:
    cdef const double[:, ::1] rows
    cdef double[::1] cumulative, row_starts
    cdef double duration

    cdef const double[:, ::1] peaks

    cdef double compute_cell_density(self, WaveletShape shape) noexcept
    cdef WaveletShape draw_shape(self, RandomStream rng) noexcept
    cdef double compute_density(self, WaveletShape shape) noexcept


cdef WaveletShape draw_nearby_shape(RandomStream rng, WaveletShape origin, double scale) noexcept
cdef double compute_nearby_density(WaveletShape shape, WaveletShape origin, double scale) noexcept
