cimport cython

from chirpsieve_kernels.binary.source cimport IntrinsicParameters, SourceParameters
from chirpsieve_kernels.metropolis cimport RandomStream


@cython.final
cdef class BinaryPrior:
    cdef SourceParameters lower_bounds, upper_bounds
    cdef double fixed_distance_probability
    cdef bint has_projected_spins, is_euclidean
    cdef const double[::1] log_distance_weights
    cdef double log_min_distance, nodes_per_e_fold

    cdef double compute_intrinsic_density(self, const IntrinsicParameters* intrinsic) noexcept
    cdef double compute_log_distance_weight(self, double distance) noexcept
    cdef bint contains(self, double distance, double time) noexcept
    cdef bint draw_fixed_distance_flag(self, RandomStream rng) noexcept
