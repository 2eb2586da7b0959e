"""The binary's prior: uniform in component masses, within a box.

The density in the luminosity distance is its square times a tabulated weight. Samplers include the
square in their Jacobians, and add the change in `compute_log_distance_weight`.
"""

cimport cython
from libc.math cimport fabs, log, pow

from chirpsieve_kernels.binary.source cimport INTRINSIC_SIZE, SOURCE_SIZE

# The weight of a spin at its bound, where the density vanishes.
cdef double MIN_SPIN_WEIGHT = 1e-12


cpdef double compute_projected_spin_weight(double spin, double spin_max) noexcept:
    """Return the density of an isotropic spin's aligned component, over the uniform density.

    The magnitude is uniform up to `spin_max`. The density diverges at `spin` = 0, which would trap
    a chain that starts there. That point has zero measure, so its weight is set to 1.
    """
    if spin == 0 or spin_max == 0:
        return 1
    return max(-log(fabs(spin) / spin_max), MIN_SPIN_WEIGHT)


@cython.final
cdef class BinaryPrior:
    """The prior of the SourceParameters.

    Args:
        lower_bounds: Each parameter's minimum, laid out as SourceParameters.
        upper_bounds: Each parameter's maximum.
        log_distance_weights: ln of the distance's density over its square, at nodes that are evenly
            spaced in ln distance from its minimum to its maximum. None for a Euclidean prior.
        has_projected_spins: Whether each aligned spin is the component of an isotropic spin.
            Otherwise it is uniform.
    """

    def __init__(
        self,
        const double[::1] lower_bounds,
        const double[::1] upper_bounds,
        log_distance_weights=None,
        bint has_projected_spins=False,
    ):
        if lower_bounds.shape[0] != SOURCE_SIZE or upper_bounds.shape[0] != SOURCE_SIZE:
            raise ValueError(f"lower_bounds and upper_bounds must have {SOURCE_SIZE} values")
        self.lower_bounds = (<const SourceParameters*>&lower_bounds[0])[0]
        self.upper_bounds = (<const SourceParameters*>&upper_bounds[0])[0]
        cdef double e_folds = log(self.upper_bounds.distance / self.lower_bounds.distance)
        self.fixed_distance_probability = min(0.9, 1 - e_folds)
        self.has_projected_spins = has_projected_spins
        self.is_euclidean = log_distance_weights is None
        if self.is_euclidean:
            return
        if len(log_distance_weights) < 2 or not e_folds > 0:
            raise ValueError("log_distance_weights must have two or more distinct nodes")
        self.log_distance_weights = log_distance_weights
        self.log_min_distance = log(self.lower_bounds.distance)
        self.nodes_per_e_fold = (len(log_distance_weights) - 1) / e_folds

    cdef double compute_intrinsic_density(self, const IntrinsicParameters* intrinsic) noexcept:
        """Return the unnormalised density in chirp mass, mass ratio, spins and tides."""
        cdef const double* x = <const double*>intrinsic
        cdef const double* low = <const double*>&self.lower_bounds
        cdef const double* high = <const double*>&self.upper_bounds
        cdef double q = intrinsic.mass_ratio
        cdef Py_ssize_t i
        for i in range(INTRINSIC_SIZE):
            if not low[i] <= x[i] <= high[i]:
                return 0
        cdef double density = intrinsic.chirp_mass * pow((1 + q) / (q * q * q), 0.4)
        if self.has_projected_spins:
            for i in range(2, 4):
                density *= compute_projected_spin_weight(x[i], high[i])
        return density

    cdef double compute_log_distance_weight(self, double distance) noexcept:
        """Return ln of the unnormalised density at `distance` (Mpc) over the distance squared."""
        if self.is_euclidean:
            return 0
        cdef Py_ssize_t last = self.log_distance_weights.shape[0] - 1
        cdef double position = (log(distance) - self.log_min_distance) * self.nodes_per_e_fold
        # A chain may start out of bounds. The comparison is also false for NaN.
        position = min(position, <double>last) if position > 0 else 0
        cdef Py_ssize_t node = min(<Py_ssize_t>position, last - 1)
        cdef const double* weights = &self.log_distance_weights[node]
        return weights[0] + (position - node) * (weights[1] - weights[0])

    cdef bint contains(self, double distance, double time) noexcept:
        """Return whether `distance` (Mpc) and `time` (s) are within their bounds."""
        return (
            self.lower_bounds.distance <= distance <= self.upper_bounds.distance
            and self.lower_bounds.time <= time <= self.upper_bounds.time
        )

    cdef bint draw_fixed_distance_flag(self, RandomStream rng) noexcept:
        """Draw whether a move keeps the distance fixed.

        Most moves must when the distance prior is narrow, as it is with a known host galaxy.
        """
        return (
            self.fixed_distance_probability > 0
            and rng.draw_standard_uniform() < self.fixed_distance_probability
        )
