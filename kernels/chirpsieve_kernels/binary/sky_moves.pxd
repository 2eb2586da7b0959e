from chirpsieve_kernels.binary.network cimport Vector
from chirpsieve_kernels.metropolis cimport Sampler


# The first four moves of every SkyMoveSampler. A subclass numbers its own from FIRST_OWN_MOVE.
cdef enum:
    ORIENTATION, RING, SKY, MIRROR, FIRST_OWN_MOVE


cdef class SkyMoveSampler(Sampler):
    cdef Vector baseline, plane_normal

    cdef void propose_sky_move(
        self, Py_ssize_t move, bint is_global, Vector* sky, double* psi, double* handedness
    ) noexcept
    cdef void propose_orientation(self, bint is_global) noexcept
