# A binary's parameters, in the memory layout of the array that Python holds.

cdef struct IntrinsicParameters:
    double chirp_mass  # solar masses, in the detector frame
    double mass_ratio
    double spin_1
    double spin_2
    double lambda_1
    double lambda_2


cdef struct SourceParameters:
    IntrinsicParameters intrinsic
    double distance  # Mpc
    double phase
    double cos_iota
    double psi
    double longitude  # Earth-fixed
    double sin_dec
    double time  # at the geocentre, in seconds from the segment's start


cdef enum:
    INTRINSIC_SIZE = 6
    SOURCE_SIZE = 13
    MAX_DETECTORS = 4


cdef inline double abs_squared(double complex z) noexcept nogil:
    return z.real * z.real + z.imag * z.imag


cdef inline double complex scale_complex(double x, double complex z) noexcept nogil:
    """Return `x` times `z` in two multiplications, where Cython would use four."""
    z.real, z.imag = x * z.real, x * z.imag
    return z
