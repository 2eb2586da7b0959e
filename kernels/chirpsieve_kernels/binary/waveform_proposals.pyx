"""Proposals for the parameters that need a waveform call: masses, spins, tides and inclination."""

cimport cython
from libc.math cimport M_PI

from chirpsieve_kernels.binary.coordinates cimport FIRST_AZIMUTH_INDEX, WAVEFORM_SIZE
from chirpsieve_kernels.binary.intrinsic cimport propose_differential_step, propose_fisher_step
from chirpsieve_kernels.binary.angles cimport wrap_angle
from chirpsieve_kernels.binary.source cimport INTRINSIC_SIZE
from chirpsieve_kernels.metropolis cimport square

MOVE_NAMES = ("fitted", "nearby", "fisher", "differential", "small", "prior")

cdef enum:
    FITTED, NEARBY, FISHER, DIFFERENTIAL, SMALL, PRIOR


@cython.final
cdef class WaveformProposals:
    """Proposes WaveformParameters for the harmonic sampler.

    Args:
        prior: The binary's prior.
        coordinates: The coordinates in which the adaptive proposals work.
        free_indices: The indices of the coordinates that the prior does not fix.
        history: Past samples of the free coordinates, one per row.
        fisher_directions: The Fisher matrix's eigenvectors in the free coordinates, one per row,
            each scaled to one standard deviation.
        mixture: A fit to the posterior of the free coordinates.
    """

    def __init__(
        self,
        BinaryPrior prior,
        SamplingCoordinates coordinates,
        free_indices,
        history,
        fisher_directions,
        StudentMixture mixture,
    ):
        self.prior, self.coordinates, self.free_indices = prior, coordinates, free_indices
        self.history, self.fisher_directions, self.mixture = history, fisher_directions, mixture

    cdef double propose_move(
        self, RandomStream rng, Py_ssize_t move, WaveformParameters* parameters
    ) noexcept:
        """Move `parameters` in place, and return the prior ratio times the Hastings ratio."""
        cdef double odds = 1 / self.compute_prior_density(parameters)
        if move == SMALL or move == PRIOR:
            self.propose_in_parameters(rng, move == PRIOR, <double*>parameters)
        else:
            odds *= self.propose_in_coordinates(rng, move, <double*>parameters)
        return odds * self.compute_prior_density(parameters)

    cdef void propose_in_parameters(self, RandomStream rng, bint redraw, double* x) noexcept:
        """Take a random-walk step in one parameter of `x` or, if `redraw`, draw some uniformly.

        One redraw in five replaces all parameters. The others replace a random subset of the
        inclination and the in-plane spin parameters.
        """
        cdef Py_ssize_t i, first_index
        if redraw:
            first_index = 0 if rng.draw_standard_uniform() < 0.2 else INTRINSIC_SIZE
            for i in range(first_index, WAVEFORM_SIZE):
                if first_index == 0 or rng.draw_standard_uniform() < 0.5:
                    x[i] = (
                        self.coordinates.lower_bounds[i]
                        + self.coordinates.widths[i] * rng.draw_standard_uniform()
                    )
            return
        i = self.free_indices[rng.draw_integer(self.free_indices.shape[0])]
        x[i] += self.coordinates.widths[i] * rng.draw_normal() * rng.draw_log_uniform(
            1e-4 if i < INTRINSIC_SIZE else 0.02, 0.3
        )
        if i >= FIRST_AZIMUTH_INDEX:
            x[i] = wrap_angle(x[i], 2 * M_PI)

    cdef double propose_in_coordinates(self, RandomStream rng, Py_ssize_t move, double* x) noexcept:
        """Move `x` in the sampling coordinates, and return the Hastings ratio with the Jacobian."""
        cdef double[WAVEFORM_SIZE] y
        cdef Py_ssize_t i
        self.coordinates.convert_to_coordinates(x)
        cdef double hastings_ratio = 1 / self.coordinates.compute_jacobian(x)
        for i in range(self.free_indices.shape[0]):
            y[i] = x[self.free_indices[i]]
        if move == FISHER:
            propose_fisher_step(rng, self.fisher_directions, y)
        elif move == DIFFERENTIAL:
            propose_differential_step(rng, self.history, y)
        else:
            hastings_ratio *= self.mixture.compute_density(y)
            if move == FITTED:
                self.mixture.draw_sample(rng, y)
            else:
                self.mixture.propose_pcn_step(rng, rng.draw_log_uniform(0.25, 0.9), y)
            hastings_ratio /= self.mixture.compute_density(y)
        for i in range(self.free_indices.shape[0]):
            x[self.free_indices[i]] = y[i]
        hastings_ratio *= self.coordinates.compute_jacobian(x)
        self.coordinates.convert_to_parameters(x)
        return hastings_ratio

    cdef double compute_prior_density(self, const WaveformParameters* parameters) noexcept:
        """Return the unnormalised prior. Precessing spins are isotropic, of uniform magnitude."""
        cdef const double* x = <const double*>parameters
        cdef const double* spin_max = &self.prior.upper_bounds.intrinsic.spin_1
        cdef double density = self.prior.compute_intrinsic_density(&parameters.intrinsic)
        cdef double max_in_plane_squared, fraction, aligned_squared
        cdef Py_ssize_t i
        for i in range(INTRINSIC_SIZE, FIRST_AZIMUTH_INDEX):
            if not 0 <= x[i] <= self.coordinates.widths[i]:
                return 0
        for i in range(2):
            if self.coordinates.widths[FIRST_AZIMUTH_INDEX - 2 + i] > 0:
                aligned_squared, fraction = square(x[2 + i]), parameters.in_plane_spins.fractions[i]
                max_in_plane_squared = square(spin_max[i]) - aligned_squared
                density *= fraction * max_in_plane_squared / (
                    aligned_squared + fraction * fraction * max_in_plane_squared
                )
        return density
