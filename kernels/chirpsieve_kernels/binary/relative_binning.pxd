cimport cython

from chirpsieve_kernels.binary.interpolation cimport CubicInterpolator
from chirpsieve_kernels.binary.source cimport IntrinsicParameters


cdef struct LinearPhase:
    double intercept  # rad
    double slope  # rad / Hz


cdef LinearPhase fit_linear_phase(
    const double complex* values, const double[::1] nodes, const double[::1] fit_weights
) noexcept


@cython.final
cdef class Template:
    cdef double complex[::1] normalized_ratio
    cdef double delay, phase, norm


@cython.final
cdef class WaveformRatio:
    cdef object waveform
    cdef CubicInterpolator interpolator
    cdef Py_ssize_t grid_size
    cdef double trigger_offset, roll_off
    cdef const double[::1] nodes, weights, snr_fractions
    cdef const double complex[::1] fiducial_waveform
    cdef double complex[::1] ratio
    cdef double[::1] grid, grid_cube_roots

    cdef int compute_template(
        self, Template template, const IntrinsicParameters* intrinsic
    ) except -1
    cdef void normalize_ratio(self, Template template) noexcept
    cdef void apply_window(self, Template template, const IntrinsicParameters* intrinsic) noexcept
