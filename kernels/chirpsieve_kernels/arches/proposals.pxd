cimport cython

from chirpsieve_kernels.arches.grid cimport Track
from chirpsieve_kernels.metropolis cimport RandomStream


@cython.final
cdef class BirthSites:
    cdef const double[:, ::1] rows

    cdef void draw_track(self, RandomStream rng, Track* track) noexcept
    cdef double compute_density(self, const Track* track) noexcept


cdef double scale_frequencies(Track* track, double factor) noexcept
