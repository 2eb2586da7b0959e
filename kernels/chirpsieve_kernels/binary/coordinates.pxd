cimport cython

from chirpsieve_kernels.binary.source cimport IntrinsicParameters, SourceParameters


cdef struct InPlaneSpins:
    # Each spin's in-plane magnitude, as a fraction of the maximum that its aligned part allows.
    double[2] fractions
    double phi_12
    double phi_jl


cdef struct PrecessingParameters:
    SourceParameters source
    InPlaneSpins in_plane_spins


# All that a waveform call depends on. The observer is above the orbital plane: cos_theta >= 0.
cdef struct WaveformParameters:
    IntrinsicParameters intrinsic
    double cos_theta
    InPlaneSpins in_plane_spins


cdef enum:
    PRECESSING_SIZE = 17
    WAVEFORM_SIZE = 11
    FIRST_AZIMUTH_INDEX = 9


cdef PrecessingParameters unpack_parameters(const double[::1] row) except *
cdef object pack_parameters(PrecessingParameters binary)
cdef WaveformParameters get_waveform_parameters(const PrecessingParameters* binary) noexcept
cdef void set_waveform_parameters(
    PrecessingParameters* binary, const WaveformParameters* parameters, double inclination_sign
) noexcept


@cython.final
cdef class SamplingCoordinates:
    cdef double[WAVEFORM_SIZE] lower_bounds, widths, origins
    cdef const double[::1] shear_coefficients
    cdef bint combine_spins

    cdef bint is_gaussianized(self, Py_ssize_t i) noexcept
    cdef void convert_to_coordinates(self, double* x) noexcept
    cdef void convert_to_parameters(self, double* x) noexcept
    cdef double compute_jacobian(self, const double* y) noexcept
