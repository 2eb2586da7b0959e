# Elementary functions on a whole vector register, to a relative error of about 1e-14.

cdef extern from "lanes.h" nogil:
    ctypedef double lanes
    const int LANES
    const double* LANE_INDEX
    lanes load(const double* pointer)
    void store(double* pointer, lanes x)
    lanes broadcast(double x)
    double get_lane(lanes x, int i)
    lanes where_positive(lanes test, lanes x)
    lanes scale_by_low_bits(lanes x, lanes rounded)
    lanes get_mantissa(lanes x)
    lanes get_exponent(lanes x)

    # Adding this rounds a double to an integer, which is stored in the low mantissa bits.
    const double ROUNDING_CONSTANT "0x1.8p52"


cdef struct Phasor:
    lanes re
    lanes im


cdef inline double sum_lanes(lanes x) noexcept nogil:
    """Return the horizontal sum of `x`."""
    cdef double result = 0
    cdef int i
    for i in range(LANES):
        result += get_lane(x, i)
    return result


cdef inline lanes exp_lanes(lanes x) noexcept nogil:
    """Return exp(x), with `x` clipped to [-700, 700]."""
    x = x - where_positive(x - 700.0, x - 700.0) - where_positive(-700.0 - x, x + 700.0)
    cdef lanes rounded = x * 1.4426950408889634 + ROUNDING_CONSTANT
    cdef lanes r = x - (rounded - ROUNDING_CONSTANT) * 0.6931471805599453
    cdef lanes r2 = r * r
    cdef lanes even = r2 * (1.0 / 3628800) + 1.0 / 40320
    cdef lanes odd = r2 * (1.0 / 39916800) + 1.0 / 362880
    even = (((even * r2 + 1.0 / 720) * r2 + 1.0 / 24) * r2 + 0.5) * r2 + 1.0
    odd = (((odd * r2 + 1.0 / 5040) * r2 + 1.0 / 120) * r2 + 1.0 / 6) * r2 + 1.0
    return scale_by_low_bits(even + r * odd, rounded)


cdef inline Phasor add(Phasor a, Phasor b) noexcept nogil:
    return Phasor(a.re + b.re, a.im + b.im)


cdef inline Phasor multiply(Phasor a, Phasor b) noexcept nogil:
    cdef Phasor product
    product.re = a.re * b.re - a.im * b.im
    product.im = a.re * b.im + a.im * b.re
    return product


cdef inline Phasor compute_phasor(lanes cycles) noexcept nogil:
    """Return exp(2 pi i cycles), as the fourth power of a Taylor series at a quarter angle."""
    cdef lanes x = (
        (cycles - ((cycles + ROUNDING_CONSTANT) - ROUNDING_CONSTANT)) * 1.5707963267948966
    )
    cdef lanes y = x * x
    cdef Phasor z
    z.re = ((1.0 / 479001600 - y * (1.0 / 87178291200.0)) * y - 1.0 / 3628800) * y + 1.0 / 40320
    z.im = (y * (1.0 / 6227020800.0) - 1.0 / 39916800) * y + 1.0 / 362880
    z.re = (((z.re * y - 1.0 / 720) * y + 1.0 / 24) * y - 0.5) * y + 1.0
    z.im = ((((z.im * y - 1.0 / 5040) * y + 1.0 / 120) * y - 1.0 / 6) * y + 1.0) * x
    z = multiply(z, z)
    return multiply(z, z)
