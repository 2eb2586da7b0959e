cimport cython
from libc.math cimport sqrt

from chirpsieve_kernels.binary.source cimport MAX_DETECTORS


cdef struct Vector:
    double x
    double y
    double z


# Each detector's response to a dominant-mode signal: a complex gain and a delay (s).
cdef struct DetectorResponse:
    double complex[MAX_DETECTORS] gain
    double[MAX_DETECTORS] delay


# Each detector's response to the two polarisations: F+, Fx and a delay (s).
cdef struct AntennaPatterns:
    double[MAX_DETECTORS] plus
    double[MAX_DETECTORS] cross
    double[MAX_DETECTORS] delay


@cython.final
cdef class DetectorNetwork:
    cdef Py_ssize_t detector_count
    cdef const double[:, :, ::1] tensors
    cdef Vector[MAX_DETECTORS] positions

    cdef void compute_patterns(self, Vector sky, double psi, AntennaPatterns* out) noexcept
    cdef void compute_response(
        self, Vector sky, double cos_iota, double psi, DetectorResponse* out
    ) noexcept


cdef Vector compute_direction(double longitude, double sin_dec) noexcept


cdef inline double dot(Vector a, Vector b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline Vector cross(Vector a, Vector b) noexcept nogil:
    return Vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline Vector combine_vectors(double s, Vector a, double t, Vector b) noexcept nogil:
    return Vector(s * a.x + t * b.x, s * a.y + t * b.y, s * a.z + t * b.z)


cdef inline Vector normalize_vector(Vector v) noexcept nogil:
    return combine_vectors(1 / sqrt(dot(v, v)), v, 0, v)
