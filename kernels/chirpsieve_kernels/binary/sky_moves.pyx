"""The sky moves of the aligned-spin binary, the harmonic binary and the coherent signal.

All are symmetric, so they add nothing to the acceptance ratio:

    ring: a rotation about a baseline, which preserves that baseline's time delay, or nearly
    sky: a random-walk step on the sphere
    mirror: a reflection through the detectors' plane, which preserves every time delay
"""

from libc.math cimport M_PI, cos, sin

from chirpsieve_kernels.binary.network cimport combine_vectors, cross, dot, normalize_vector
from chirpsieve_kernels.metropolis cimport RandomStream

SKY_MOVE_NAMES = ("ring", "sky", "mirror")


cdef inline Vector perturb_direction(
    RandomStream rng, Vector sky, double min_step_size, double max_step_size
) noexcept:
    cdef Vector step
    step.x = rng.draw_normal()
    step.y = rng.draw_normal()
    step.z = rng.draw_normal()
    return normalize_vector(
        combine_vectors(1, sky, rng.draw_log_uniform(min_step_size, max_step_size), step)
    )


cdef inline Vector propose_ring_rotation(
    RandomStream rng, Vector sky, Vector baseline, bint is_global
) noexcept:
    cdef double angle = rng.draw_log_uniform(0.01, 1) * rng.draw_normal()
    if is_global:
        angle = rng.draw_uniform(0, 2 * M_PI)
        # Another orientation may fit the same phases only with a slightly different delay.
        if rng.draw_standard_uniform() < 0.4:
            sky = perturb_direction(rng, sky, 0.04, 0.4)
    return combine_vectors(
        1,
        combine_vectors(cos(angle), sky, sin(angle), cross(baseline, sky)),
        dot(baseline, sky) * (1 - cos(angle)),
        baseline,
    )


cdef class SkyMoveSampler(Sampler):
    """The base class of samplers with sky moves. A subclass implements `propose_orientation`.

    Args:
        baseline: The unit vector about which the ring move rotates the sky position.
        plane_normal: The unit normal of the plane in which the mirror move reflects it.
    """

    def __init__(self, baseline, plane_normal):
        self.baseline = Vector(baseline[0], baseline[1], baseline[2])
        self.plane_normal = Vector(plane_normal[0], plane_normal[1], plane_normal[2])

    cdef void propose_sky_move(
        self, Py_ssize_t move, bint is_global, Vector* sky, double* psi, double* handedness
    ) noexcept:
        """Apply a sky move to the proposed state, whose fields the pointers address.

        Args:
            move: RING, SKY or MIRROR.
            is_global: Whether RING draws its angle and the orientation anew, or steps locally.
            sky: The unit vector towards the source, in the Earth-fixed frame.
            psi: The polarisation angle (rad).
            handedness: The parameter that a reflection negates: cos iota, its sign, or the
                ellipticity.
        """
        if move == RING:
            sky[0] = propose_ring_rotation(self.rng, sky[0], self.baseline, is_global)
            if is_global or self.rng.draw_standard_uniform() < 0.5:
                self.propose_orientation(is_global)
        elif move == SKY:
            sky[0] = perturb_direction(self.rng, sky[0], 0.005, 1.5)
        else:
            sky[0] = combine_vectors(
                1, sky[0], -2 * dot(self.plane_normal, sky[0]), self.plane_normal
            )
            handedness[0] = -handedness[0]
            psi[0] = self.rng.draw_uniform(0, M_PI)

    cdef void propose_orientation(self, bint is_global) noexcept:
        """Change the proposed orientation symmetrically: by a jump if `is_global`, else a step."""
