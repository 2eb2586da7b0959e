# Arithmetic on angles (rad).

from libc.math cimport cos, floor, sin


cdef inline double complex compute_phasor(double angle) noexcept:
    return cos(angle) + 1j * sin(angle)


cdef inline double wrap_angle(double angle, double period) noexcept:
    return angle - period * floor(angle / period)
