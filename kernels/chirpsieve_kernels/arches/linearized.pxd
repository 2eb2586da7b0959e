cimport cython

from chirpsieve_kernels.arches.grid cimport ArchGrid, Track
from chirpsieve_kernels.arches.prior cimport ArchPrior
from chirpsieve_kernels.metropolis cimport RandomStream


@cython.final
cdef class LinearizedProposal:
    cdef ArchGrid grid
    cdef ArchPrior prior
    cdef object whitening, target, free_indices, mean, cholesky
    cdef double beta

    cdef bint fit_gaussian(
        self, const Track* current, const Track* proposed, terms, variances
    ) except -1
    cdef tuple linearize(self, const Track* current, const Track* proposed, terms, variances)
    cdef object compute_center(self, const Track* current, double fraction)
    cdef void draw_track(
        self, RandomStream rng, const Track* current, Track* track, double fraction
    )
    cdef double compute_log_density(
        self, const Track* current, const Track* track, double fraction
    ) except? -1
