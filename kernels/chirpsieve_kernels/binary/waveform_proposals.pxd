cimport cython

from chirpsieve_kernels.binary.coordinates cimport SamplingCoordinates, WaveformParameters
from chirpsieve_kernels.binary.mixture cimport StudentMixture
from chirpsieve_kernels.binary.prior cimport BinaryPrior
from chirpsieve_kernels.metropolis cimport RandomStream


@cython.final
cdef class WaveformProposals:
    cdef BinaryPrior prior
    cdef SamplingCoordinates coordinates
    cdef StudentMixture mixture
    cdef const long long[::1] free_indices
    cdef const double[:, ::1] history, fisher_directions

    cdef double propose_move(
        self, RandomStream rng, Py_ssize_t move, WaveformParameters* parameters
    ) noexcept
    cdef void propose_in_parameters(self, RandomStream rng, bint redraw, double* x) noexcept
    cdef double propose_in_coordinates(self, RandomStream rng, Py_ssize_t move, double* x) noexcept
    cdef double compute_prior_density(self, const WaveformParameters* parameters) noexcept
