"""A joint Gaussian proposal for a track's spectral index and all its coefficients.

A loud arch constrains its phase to 0.01 rad, so its coefficients can be neither updated one at a
time nor added or removed with the others fixed. The phase is linear in them for any time,
half-duration and modulation frequency. The strain is therefore linearised about the current phase,
and the amplitudes are marginalised.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, log, sqrt

from chirpsieve_kernels.arches.grid cimport COEFFICIENTS

# Regularisation for uninformative data: the fundamental's relative sigma, and the sigma of a
# constant phase (rad).
cdef double FUNDAMENTAL_SIGMA = 0.3, PHASE_SIGMA = 1e3


cdef object get_linear_parameters(const Track* track):
    """Return a view of the spectral index and the coefficients of `track`."""
    return np.asarray(<double[:1 + COEFFICIENTS]><double*>&track.spectral_index)


@cython.final
cdef class LinearizedProposal:
    """A Gaussian approximation of the posterior of a track's linear parameters.

    Args:
        grid: The grids on which arches are evaluated.
        prior: The prior of an arch.
        whitening: Square roots of the likelihood weights.
        target: Whitened data minus the other arches.
        beta: Inverse temperature.
    """

    def __init__(self, ArchGrid grid, ArchPrior prior, whitening, target, double beta):
        self.grid, self.prior, self.whitening = grid, prior, whitening
        self.target, self.beta = target, beta

    cdef bint fit_gaussian(
        self, const Track* current, const Track* proposed, terms, variances
    ) except -1:
        """Fit the non-zero coefficients of `proposed`, linearising about `current`.

        The time, half-duration and modulation frequency are those of `proposed`.

        Returns False if the precision matrix is not positive definite. The amplitudes absorb a
        constant phase, so its curvature is a difference of nearly equal terms, and at SNRs of
        hundreds the rounding error can exceed the prior's precision.
        """
        self.free_indices = np.append(0, 1 + np.flatnonzero(get_linear_parameters(proposed)[1:]))
        curvature, gradient = self.linearize(current, proposed, terms, variances)
        sigmas = np.append(
            self.prior.spectral_index[1], np.multiply(self.prior.coefficient_sigmas, current.c[0])
        )
        sigmas[1] = FUNDAMENTAL_SIGMA * current.c[0]
        prior_precision = np.append(PHASE_SIGMA, sigmas[self.free_indices]) ** -2
        gradient[1] += prior_precision[1] * self.prior.spectral_index[0]
        gradient[2] += prior_precision[2] * current.c[0]
        precision = curvature + np.diag(prior_precision)
        # Dropping the first row and column marginalises over the constant phase.
        try:
            self.mean = np.linalg.solve(precision, gradient)[1:]
            self.cholesky = np.linalg.cholesky(precision)[1:, 1:]
        except np.linalg.LinAlgError:
            return False
        return True

    cdef tuple linearize(self, const Track* current, const Track* proposed, terms, variances):
        """Return the curvature and the gradient of a quadratic approximation of ln L^beta.

        Its variables are a constant phase, the spectral index and the free coefficients.
        """
        cdef Track track = proposed[0]
        track.spectral_index, track.c[0] = current.spectral_index, current.c[0]
        phase = self.grid.compute_phase(current, &track)
        unit_amplitudes = self.prior.compute_unit_amplitudes(&track, terms)
        series = self.grid.compute_series(&track, terms, phase)
        basis = (
            self.grid.compute_transforms(series, track.spectral_index)
            * (unit_amplitudes[:, None] * self.whitening)
        )
        conjugate = self.beta * basis.conj()
        covariance = np.linalg.inv(conjugate @ basis.T + np.diag(1 / variances))
        amplitudes, harmonics = covariance @ (conjugate @ self.target), terms[:, 0]
        strain = amplitudes @ basis

        # Row 0 is the contribution of the current phase and spectral index; row 2 is the derivative
        # with respect to the spectral index.
        phase_basis = np.ones((2 + self.free_indices.size, phase.size))
        phase_basis[0] = phase
        phase_basis[3:] = self.grid.compute_phase_basis(&track, &track)[self.free_indices[1:] - 1]
        phase_derivative = (1j * harmonics * unit_amplitudes * amplitudes) @ series
        derivatives = (
            self.grid.compute_transforms(phase_basis * phase_derivative, track.spectral_index)
            * self.whitening
        )
        derivatives[2] = (amplitudes * np.log(harmonics * track.c[0])) @ basis
        derivatives[2] -= self.grid.log_frequencies * strain
        derivatives[0] += track.spectral_index * derivatives[2]

        parts, cross = derivatives.view(float), conjugate @ derivatives.T
        # A relative jitter on the diagonal exceeds the rounding error of this product.
        curvature = self.beta * (parts @ parts.T) * (1 + 1e-11 * np.eye(len(parts)))
        curvature -= (cross.conj().T @ covariance @ cross).real
        gradient = self.beta * parts @ (self.target - strain).view(float) + curvature[0]
        return curvature[1:, 1:], gradient[1:]

    cdef object compute_center(self, const Track* current, double fraction):
        return (
            self.mean
            + sqrt(1 - fraction) * (get_linear_parameters(current)[self.free_indices] - self.mean)
        )

    cdef void draw_track(
        self, RandomStream rng, const Track* current, Track* track, double fraction
    ):
        """Draw `track` by a pCN step from `current` that resamples `fraction` of the variance.

        If `fraction` is below one, `current` must have the same non-zero coefficients.
        """
        noise = sqrt(fraction) * np.array([rng.draw_normal() for _ in self.free_indices])
        step = np.linalg.solve(self.cholesky.T, noise)
        center = self.compute_center(current, fraction)
        get_linear_parameters(track)[self.free_indices] = center + step

    cdef double compute_log_density(
        self, const Track* current, const Track* track, double fraction
    ) except? -1:
        """Return the log density of `track` under `draw_track` from `current` with `fraction`."""
        center = self.compute_center(current, fraction)
        noise = (get_linear_parameters(track)[self.free_indices] - center) @ self.cholesky
        cdef double log_volume = noise.size * log(2 * M_PI * fraction)
        return np.log(np.diag(self.cholesky)).sum() - (noise @ noise / fraction + log_volume) / 2
