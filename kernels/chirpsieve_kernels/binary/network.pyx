"""Antenna patterns and light travel times, in the Earth-fixed frame."""

cimport cython
from libc.math cimport cos, sin, sqrt


cdef Vector compute_direction(double longitude, double sin_dec) noexcept:
    cdef double cos_dec = sqrt(1 - sin_dec * sin_dec)
    return Vector(cos_dec * cos(longitude), cos_dec * sin(longitude), sin_dec)


cdef inline Vector apply_tensor(const double* tensor, Vector v) noexcept:
    cdef const Vector* rows = <const Vector*>tensor
    return Vector(dot(rows[0], v), dot(rows[1], v), dot(rows[2], v))


@cython.final
cdef class DetectorNetwork:
    """Detectors with the given 3 x 3 response `tensors` and `positions` (light seconds)."""

    def __init__(self, tensors, positions):
        if len(tensors) > MAX_DETECTORS:
            raise ValueError(f"too many detectors: {len(tensors)}, above {MAX_DETECTORS}")
        self.detector_count, self.tensors = len(tensors), tensors
        for d, (x, y, z) in enumerate(positions):
            self.positions[d] = Vector(x, y, z)

    cdef void compute_patterns(self, Vector sky, double psi, AntennaPatterns* out) noexcept:
        cdef double cos_dec = sqrt(sky.x * sky.x + sky.y * sky.y)
        cdef Vector west = Vector(sky.y / cos_dec, -sky.x / cos_dec, 0)
        cdef Vector north = cross(west, sky), tensor_north
        cdef double c = cos(2 * psi), s = sin(2 * psi), f_plus, f_cross
        cdef Py_ssize_t d
        for d in range(self.detector_count):
            tensor_north = apply_tensor(&self.tensors[d, 0, 0], north)
            f_plus = (
                dot(west, apply_tensor(&self.tensors[d, 0, 0], west)) - dot(north, tensor_north)
            )
            f_cross = 2 * dot(west, tensor_north)
            out.plus[d], out.cross[d] = f_plus * c + f_cross * s, f_cross * c - f_plus * s
            out.delay[d] = -dot(sky, self.positions[d])

    cdef void compute_response(
        self, Vector sky, double cos_iota, double psi, DetectorResponse* out
    ) noexcept:
        """Write each delay, and each gain F+ (1 + cos^2 iota) / 2 - i Fx cos iota, to `out`."""
        cdef AntennaPatterns patterns
        cdef Py_ssize_t d
        self.compute_patterns(sky, psi, &patterns)
        for d in range(self.detector_count):
            out.gain[d].real = patterns.plus[d] * (1 + cos_iota * cos_iota) / 2
            out.gain[d].imag = -patterns.cross[d] * cos_iota
            out.delay[d] = patterns.delay[d]
