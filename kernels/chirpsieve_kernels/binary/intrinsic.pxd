from chirpsieve_kernels.metropolis cimport RandomStream


cpdef bint should_combine_spins(double width_1, double width_2) noexcept
cdef void decorrelate_intrinsic(
    double* x, const double* shear_coefficients, bint combine_spins
) noexcept
cdef void restore_intrinsic(
    double* x, const double* shear_coefficients, bint combine_spins
) noexcept
cdef void propose_fisher_step(
    RandomStream rng, const double[:, ::1] fisher_directions, double* y
) noexcept
cdef void propose_differential_step(
    RandomStream rng, const double[:, ::1] history, double* y
) noexcept
