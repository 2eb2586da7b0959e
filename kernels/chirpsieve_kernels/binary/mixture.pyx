"""A mixture of multivariate Student t distributions, used as a proposal."""

import numpy as np

cimport cython
from libc.math cimport pow, sqrt

cdef enum:
    MAX_DIMENSION = 11


@cython.final
cdef class StudentMixture:
    """A mixture whose components share their degrees of freedom.

    Args:
        weights: Each component's weight.
        means: Each component's location, one per row.
        cholesky_factors: The lower Cholesky factor of each component's scale matrix.
        degrees_of_freedom: A small value gives heavy tails, so that no chain is trapped where the
            fit underestimates the posterior.
    """

    def __init__(self, weights, means, cholesky_factors, double degrees_of_freedom):
        if means.shape[1] > MAX_DIMENSION:
            raise ValueError(f"too many dimensions: {means.shape[1]}, above {MAX_DIMENSION}")
        self.dimension, self.means = means.shape[1], means
        self.cholesky_factors, self.degrees_of_freedom = cholesky_factors, degrees_of_freedom
        self.cumulative_weights = np.cumsum(weights)
        self.cumulative_densities = np.empty(len(weights))
        self.peak_densities = weights / np.prod(
            np.diagonal(cholesky_factors, axis1=1, axis2=2), axis=1
        )

    cdef void draw_sample(self, RandomStream rng, double* x) noexcept:
        cdef Py_ssize_t k = rng.draw_categorical(
            &self.cumulative_weights[0], self.cumulative_weights.shape[0]
        ), i
        cdef double scale = sqrt(
            self.degrees_of_freedom / (2 * rng.draw_gamma(self.degrees_of_freedom / 2))
        )
        cdef double[MAX_DIMENSION] z
        for i in range(self.dimension):
            z[i] = scale * rng.draw_normal()
        self.unwhiten_point(k, z, x)

    cdef void propose_pcn_step(self, RandomStream rng, double step_size, double* x) noexcept:
        """Move `x` by a preconditioned Crank-Nicolson step, reversible under the mixture.

        The component and the Gaussian scale are drawn given `x`, and the step preserves that
        Gaussian. A `step_size` of 1 gives an independent draw from it.
        """
        cdef double[MAX_DIMENSION] z
        self.compute_density(x)
        cdef Py_ssize_t k = rng.draw_categorical(
            &self.cumulative_densities[0], self.cumulative_densities.shape[0]
        ), i
        cdef double sum_of_squares = self.degrees_of_freedom + self.whiten_point(k, x, z)
        cdef double scale = sqrt(
            sum_of_squares / (2 * rng.draw_gamma((self.degrees_of_freedom + self.dimension) / 2))
        )
        for i in range(self.dimension):
            z[i] = sqrt(1 - step_size * step_size) * z[i] + step_size * scale * rng.draw_normal()
        self.unwhiten_point(k, z, x)

    cdef double compute_density(self, const double* x) noexcept:
        """Return the unnormalised density at `x`, and update `cumulative_densities`."""
        cdef double total = 0, exponent = -(self.degrees_of_freedom + self.dimension) / 2
        cdef double[MAX_DIMENSION] z
        cdef Py_ssize_t k
        for k in range(self.peak_densities.shape[0]):
            total += self.peak_densities[k] * pow(
                1 + self.whiten_point(k, x, z) / self.degrees_of_freedom, exponent
            )
            self.cumulative_densities[k] = total
        return total

    cdef double whiten_point(self, Py_ssize_t k, const double* x, double* z) noexcept:
        """Write `x`, whitened by component `k`, to `z`, and return the squared norm of `z`."""
        cdef double squared_norm = 0
        cdef Py_ssize_t i, j
        for i in range(self.dimension):
            z[i] = x[i] - self.means[k, i]
            for j in range(i):
                z[i] -= self.cholesky_factors[k, i, j] * z[j]
            z[i] /= self.cholesky_factors[k, i, i]
            squared_norm += z[i] * z[i]
        return squared_norm

    cdef void unwhiten_point(self, Py_ssize_t k, const double* z, double* x) noexcept:
        cdef Py_ssize_t i, j
        for i in range(self.dimension):
            x[i] = self.means[k, i]
            for j in range(i + 1):
                x[i] += self.cholesky_factors[k, i, j] * z[j]
