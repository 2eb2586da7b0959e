"""Coordinates in which the posterior of a precessing or higher-mode binary is nearly Gaussian.

Reflection through the orbital plane takes theta_jn to pi - theta_jn, adds pi to phi_jl and only
changes the sign of hx, so both signs of cos theta_jn share one `WaveformParameters`. Masses, spins
and tides are decorrelated as for aligned spins. The mass ratio and the angles often fill their
ranges, so each is mapped to the real line, where a uniform prior becomes nearly a standard normal.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, copysign, exp, expm1, fabs, log1p, sqrt

from chirpsieve_kernels.binary.intrinsic cimport (
    decorrelate_intrinsic,
    restore_intrinsic,
    should_combine_spins,
)
from chirpsieve_kernels.binary.angles cimport wrap_angle
from chirpsieve_kernels.binary.source cimport INTRINSIC_SIZE


cdef PrecessingParameters unpack_parameters(const double[::1] row) except *:
    if row.shape[0] != PRECESSING_SIZE:
        raise ValueError(f"row must have {PRECESSING_SIZE} values, not {row.shape[0]}")
    return (<const PrecessingParameters*>&row[0])[0]


cdef object pack_parameters(PrecessingParameters binary):
    return np.array(<double[:PRECESSING_SIZE]>(<double*>&binary))


cdef WaveformParameters get_waveform_parameters(const PrecessingParameters* binary) noexcept:
    cdef WaveformParameters parameters
    parameters.intrinsic, parameters.in_plane_spins = binary.source.intrinsic, binary.in_plane_spins
    parameters.cos_theta = fabs(binary.source.cos_iota)
    if binary.source.cos_iota < 0:
        parameters.in_plane_spins.phi_jl = wrap_angle(
            parameters.in_plane_spins.phi_jl + M_PI, 2 * M_PI
        )
    return parameters


cdef void set_waveform_parameters(
    PrecessingParameters* binary, const WaveformParameters* parameters, double inclination_sign
) noexcept:
    """Copy `parameters` into `binary`. `inclination_sign` is the sign of cos theta_jn."""
    binary.source.intrinsic, binary.in_plane_spins = parameters.intrinsic, parameters.in_plane_spins
    binary.source.cos_iota = inclination_sign * parameters.cos_theta
    if inclination_sign < 0:
        binary.in_plane_spins.phi_jl = wrap_angle(parameters.in_plane_spins.phi_jl + M_PI, 2 * M_PI)


def extract_waveform_parameters(rows):
    """Convert `rows` of PrecessingParameters to rows of WaveformParameters."""
    result = np.empty((len(rows), WAVEFORM_SIZE))
    cdef double[:, ::1] out = result
    cdef PrecessingParameters binary
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        binary = unpack_parameters(rows[i])
        (<WaveformParameters*>&out[i, 0])[0] = get_waveform_parameters(&binary)
    return result


cdef inline double map_to_interval(double y) noexcept:
    """Return Polya's approximation to erf(`y` / sqrt 2), whose inverse is elementary."""
    return copysign(sqrt(-expm1(-2 / M_PI * y * y)), y)


cdef inline double map_to_real_line(double x) noexcept:
    """Invert `map_to_interval`, for `x` in [-1, 1]."""
    return copysign(sqrt(-M_PI / 2 * log1p(-min(x * x, 1 - 1e-14))), x)


@cython.final
cdef class SamplingCoordinates:
    """The map between WaveformParameters in a box and the coordinates that proposals use.

    Args:
        lower_bounds: Each parameter's minimum.
        widths: Each parameter's range, which is zero if the parameter is fixed.
        shear_coefficients: The slope of each intrinsic coordinate in the symmetric mass ratio.
        branch_cuts: The angles (rad) at which phi_12 and phi_jl wrap.
    """

    def __init__(self, lower_bounds, widths, shear_coefficients, branch_cuts):
        self.lower_bounds, self.widths = lower_bounds, widths
        self.shear_coefficients = shear_coefficients
        self.combine_spins = should_combine_spins(widths[2], widths[3])
        self.origins = [*lower_bounds[:FIRST_AZIMUTH_INDEX], *branch_cuts]

    def convert(self, rows, bint to_coordinates):
        """Convert `rows` of parameters to coordinates if `to_coordinates`, or else the reverse."""
        result = np.array(rows, order="C")
        cdef double[:, ::1] x = result
        cdef Py_ssize_t i
        if x.shape[1] != WAVEFORM_SIZE:
            raise ValueError(f"rows must have {WAVEFORM_SIZE} columns, not {x.shape[1]}")
        for i in range(x.shape[0]):
            if to_coordinates:
                self.convert_to_coordinates(&x[i, 0])
            else:
                self.convert_to_parameters(&x[i, 0])
        return result

    cdef bint is_gaussianized(self, Py_ssize_t i) noexcept:
        return (i == 1 or i >= INTRINSIC_SIZE) and self.widths[i] > 0

    cdef void convert_to_coordinates(self, double* x) noexcept:
        cdef Py_ssize_t i
        decorrelate_intrinsic(x, &self.shear_coefficients[0], self.combine_spins)
        for i in range(WAVEFORM_SIZE):
            if self.is_gaussianized(i):
                x[i] -= self.origins[i]
                if i >= FIRST_AZIMUTH_INDEX:
                    x[i] = wrap_angle(x[i], 2 * M_PI)
                x[i] = map_to_real_line(2 * x[i] / self.widths[i] - 1)

    cdef void convert_to_parameters(self, double* x) noexcept:
        cdef Py_ssize_t i
        for i in range(WAVEFORM_SIZE):
            if self.is_gaussianized(i):
                x[i] = self.origins[i] + self.widths[i] * (1 + map_to_interval(x[i])) / 2
                if i >= FIRST_AZIMUTH_INDEX:
                    x[i] = wrap_angle(x[i], 2 * M_PI)
        restore_intrinsic(x, &self.shear_coefficients[0], self.combine_spins)

    cdef double compute_jacobian(self, const double* y) noexcept:
        """Return the Jacobian of the parameters in the coordinates `y`, up to a constant."""
        cdef double jacobian = 1, magnitude
        cdef Py_ssize_t i
        for i in range(WAVEFORM_SIZE):
            if self.is_gaussianized(i):
                magnitude = max(fabs(y[i]), 1e-8)
                jacobian *= (
                    magnitude * exp(-2 / M_PI * magnitude * magnitude) / map_to_interval(magnitude)
                )
        return jacobian
