"""Reversible-jump moves of one detector's arches.

Every move proposes only a track or a set of terms. All of the arch's amplitudes are marginalised in
the acceptance ratio and then redrawn, so its envelopes compensate for a step's effect on its phase.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, exp, log, sqrt

from chirpsieve_kernels.arches.arch cimport Arch, create_arch
from chirpsieve_kernels.arches.grid cimport (
    FOURIER_MODES,
    HARMONICS,
    MODULATION_MODES,
    ArchGrid,
    Track,
    count_fourier_modes,
    count_modulation_modes,
)
from chirpsieve_kernels.arches.linearized cimport LinearizedProposal
from chirpsieve_kernels.arches.prior cimport ArchPrior
from chirpsieve_kernels.arches.proposals cimport BirthSites, scale_frequencies
from chirpsieve_kernels.binary.source cimport abs_squared
from chirpsieve_kernels.metropolis cimport Sampler, square

MOVE_NAMES = (
    "jump", "terms", "renumber", "bend", "reframe", "retune", "swings", "wobbles", "terms_and_bend"
)

# In the order of MOVE_NAMES, which are output keys.
cdef enum:
    JUMP
    TERM_JUMP
    RENUMBER
    COEFFICIENT_STEP
    INTERVAL_STEP
    MODULATION_STEP
    MODE_JUMP
    MODULATION_JUMP
    TERM_JUMP_WITH_STEP

# Probability that a birth is one term near a site, if sites exist, and not a draw from the prior.
cdef double SITE_PROBABILITY = 0.8


@cython.final
cdef class ArchSampler(Sampler):
    """Samples arches on `grid` under `prior`, proposing births near `sites`."""

    cdef ArchGrid grid
    cdef ArchPrior prior
    cdef BirthSites sites
    cdef double site_probability
    cdef list arches
    cdef object whitening, weight_ratio, data, residual

    def __init__(self, ArchGrid grid, ArchPrior prior, BirthSites sites):
        self.grid, self.prior, self.sites = grid, prior, sites
        self.site_probability = SITE_PROBABILITY if sites.rows.shape[0] else 0

    def load_state(self, const double[:, ::1] tracks, terms, strain, weights):
        """Load arches and the data that they are fitted to.

        Args:
            tracks: One row of `Track` fields per arch.
            terms: Rows (arch index, harmonic, order, A in strain, phi in rad).
            strain: Frequency-domain data (strain / Hz).
            weights: Likelihood weights per bin.
        """
        weights = weights[:self.grid.bin_count]
        self.whitening = np.sqrt(weights)
        self.weight_ratio = self.prior.weights / np.where(weights > 0, weights, 1)
        self.residual = self.data = self.whitening * strain[:self.grid.bin_count]
        self.arches = []
        cdef const Track* track
        cdef Py_ssize_t i
        cdef Arch arch
        for i in range(tracks.shape[0]):
            track, arch_terms = <const Track*>&tracks[i, 0], terms[terms[:, 0] == i]
            indices = arch_terms[:, 1:3].astype(np.intp)
            arch = create_arch(
                track, indices, np.empty(len(arch_terms)), self.compute_basis(track, indices)
            )
            arch.amplitudes = (
                arch_terms[:, 3]
                * np.exp(1j * arch_terms[:, 4])
                / self.prior.compute_unit_amplitudes(track, indices)
            )
            arch.strain = arch.amplitudes @ arch.basis
            self.residual = self.residual - arch.strain
            self.arches.append(arch)

    def get_rows(self):
        """Return the tracks and the terms, in the format of `load_state`."""
        tracks, terms = np.empty((len(self.arches), sizeof(Track) // sizeof(double))), []
        cdef double[:, ::1] out = tracks
        cdef Py_ssize_t i
        cdef Arch arch
        for i, arch in enumerate(self.arches):
            (<Track*>&out[i, 0])[0] = arch.track
            z = arch.amplitudes * self.prior.compute_unit_amplitudes(&arch.track, arch.terms)
            terms.append(np.column_stack([np.full(z.size, i), arch.terms, abs(z), np.angle(z)]))
        return tracks, np.concatenate([np.empty((0, 5)), *terms])

    def get_log_likelihood_ratio(self):
        """Return ln L with the arches minus ln L without them."""
        return (np.vdot(self.data, self.data) - np.vdot(self.residual, self.residual)).real / 2

    cdef object compute_basis(self, const Track* track, terms):
        series = self.grid.compute_series(track, terms, self.grid.compute_phase(track, track))
        basis = self.grid.compute_transforms(series, track.spectral_index)
        basis *= self.prior.compute_unit_amplitudes(track, terms)[:, None] * self.whitening
        return basis

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        if move == JUMP and self.rng.draw_standard_uniform() < 0.5:
            return self.attempt_birth()
        if not self.arches:
            return False
        cdef Arch arch = self.arches[self.rng.draw_integer(len(self.arches))]
        # The move leaves the variances unchanged, so unlike the SNR they may set the step size.
        cdef double snr = sqrt(16 + self.beta * self.resample_variances(arch))
        if move == JUMP:
            return self.attempt_exchange(arch, None, self.compute_log_birth_ratio(arch))
        if move == TERM_JUMP or move == TERM_JUMP_WITH_STEP:
            return self.attempt_term_jump(arch, move == TERM_JUMP_WITH_STEP)
        if move == RENUMBER:
            return self.attempt_renumbering(arch)
        if move == COEFFICIENT_STEP:
            return self.attempt_refit(arch, arch, min(1, self.rng.draw_log_uniform(0.05, 3)))
        cdef Track track = arch.track
        if move == INTERVAL_STEP:
            self.perturb_interval(&track, snr)
        elif move == MODULATION_STEP and count_modulation_modes(&track):
            track.modulation_frequency += (
                self.rng.draw_log_uniform(0.02, 2) / track.half_duration * self.rng.draw_normal()
            )
        elif move == MODULATION_STEP or not self.change_mode_count(&track, move == MODULATION_JUMP):
            return False
        return self.attempt_refit(
            arch, create_arch(&track, arch.terms, arch.variances, None, arch.gram), 1
        )

    cdef bint attempt_birth(self) except -1:
        cdef Track track
        cdef Py_ssize_t[HARMONICS] term_counts
        cdef Py_ssize_t n, harmonic
        if len(self.arches) == self.prior.max_count:
            return False
        self.prior.draw_track(self.rng, &track)
        if self.rng.draw_standard_uniform() < self.site_probability:
            harmonic = 1 + self.rng.draw_integer(HARMONICS)
            self.sites.draw_track(self.rng, &track)
            scale_frequencies(&track, 1.0 / harmonic)
            for n in range(HARMONICS):
                term_counts[n] = n + 1 == harmonic
        else:
            self.prior.draw_term_counts(self.rng, &track, term_counts)
        if self.prior.compute_log_density(&track, term_counts) == -INFINITY:
            return False
        terms = np.concatenate([create_terms(n + 1, 0, term_counts[n]) for n in range(HARMONICS)])
        new = create_arch(
            &track, terms, self.draw_variances(len(terms)), self.compute_basis(&track, terms)
        )
        return self.attempt_exchange(None, new, -self.compute_log_birth_ratio(new))

    cdef double compute_log_birth_ratio(self, Arch arch) except? -1:
        """Return ln(birth proposal density / prior density) of `arch`."""
        cdef Track harmonic_track = arch.track
        cdef Py_ssize_t mode_count = (
            count_fourier_modes(&arch.track) + count_modulation_modes(&arch.track)
        )
        if not self.site_probability or len(arch.terms) + mode_count > 2:
            return log(1 - self.site_probability)
        cdef double log_ratio = scale_frequencies(&harmonic_track, arch.terms[0, 0])
        log_ratio -= self.prior.compute_log_density(&arch.track, arch.term_counts)
        cdef double ratio = exp(
            log_ratio + log(self.sites.compute_density(&harmonic_track) / HARMONICS)
        )
        return log(1 - self.site_probability + self.site_probability * ratio)

    cdef void perturb_interval(self, Track* track, double snr) noexcept:
        """Apply a symmetric step in time and ln half-duration to `track`, scaled by `snr`."""
        cdef double size = self.rng.draw_log_uniform(0.3 / snr, 0.1)
        cdef double log_scale = size * self.rng.draw_normal()
        # Scale by the geometric mean of the two half-durations, which the reverse move shares.
        track.time += size * self.rng.draw_normal() * track.half_duration * exp(log_scale / 2)
        track.half_duration *= exp(log_scale)

    cdef bint change_mode_count(self, Track* track, bint is_modulation) noexcept:
        """Add or remove modes of `track` for a refit; return whether the count is in the prior."""
        cdef Py_ssize_t n
        cdef Py_ssize_t old = (
            count_modulation_modes(track) if is_modulation else count_fourier_modes(track)
        )
        cdef Py_ssize_t new = old + self.draw_count_change()
        if not (0 <= new <= MODULATION_MODES if is_modulation else 1 <= new <= FOURIER_MODES):
            return False
        for n in range(min(old, new), max(old, new)):
            if is_modulation:
                track.c[FOURIER_MODES + 2 * n] = track.c[FOURIER_MODES + 2 * n + 1] = new > old
            else:
                track.c[n] = new > old
        if old == 0 or new == 0:
            track.modulation_frequency = self.rng.draw_uniform(
                self.prior.modulation_range[0], self.prior.modulation_range[1]
            )
        return True

    cdef Py_ssize_t draw_count_change(self) noexcept:
        """Draw one of -2, -1, 1 and 2, symmetrically about zero."""
        cdef Py_ssize_t size = 1 + (self.rng.draw_standard_uniform() < 0.3)
        return size * (2 * self.rng.draw_integer(2) - 1)

    cdef bint attempt_refit(self, Arch old, Arch proposed, double fraction) except -1:
        """Attempt replacing `old` with `proposed`, after a pCN step of size `fraction`."""
        cdef Track track = proposed.track
        cdef LinearizedProposal proposal = LinearizedProposal(
            self.grid, self.prior, self.whitening, self.residual + old.strain, self.beta
        )
        # The reverse move needs the same two fits, so rejecting a failure keeps detailed balance.
        if not proposal.fit_gaussian(&old.track, &track, proposed.terms, proposed.variances):
            return False
        proposal.draw_track(self.rng, &old.track, &track, fraction)
        cdef double log_ratio = self.compute_log_prior_ratio(old, &track, proposed.term_counts)
        if log_ratio == -INFINITY:
            return False
        log_ratio -= proposal.compute_log_density(&old.track, &track, fraction)
        if not proposal.fit_gaussian(&track, &old.track, old.terms, old.variances):
            return False
        log_ratio += proposal.compute_log_density(&track, &old.track, fraction)
        new = create_arch(
            &track, proposed.terms, proposed.variances, self.compute_basis(&track, proposed.terms)
        )
        return self.attempt_exchange(old, new, log_ratio)

    cdef double compute_log_prior_ratio(
        self, Arch old, const Track* track, Py_ssize_t* term_counts
    ) noexcept:
        cdef double log_density = self.prior.compute_log_density(track, term_counts)
        return log_density - self.prior.compute_log_density(&old.track, old.term_counts)

    cdef bint attempt_renumbering(self, Arch arch) except -1:
        """Reassign the lines of `arch` to other harmonics of a different fundamental."""
        cdef Py_ssize_t numerator = 1 + self.rng.draw_integer(HARMONICS), n
        cdef Py_ssize_t denominator = 1 + self.rng.draw_integer(HARMONICS)
        cdef const Py_ssize_t[:, ::1] old = arch.terms
        for n in range(old.shape[0]):
            if (
                numerator == denominator
                or old[n, 0] * numerator % denominator
                or old[n, 0] * numerator > HARMONICS * denominator
            ):
                return False
        terms = arch.terms.copy()
        terms[:, 0] = terms[:, 0] * numerator // denominator
        cdef Track track = arch.track
        cdef double log_ratio = scale_frequencies(&track, denominator / <double>numerator)
        cdef Arch new = create_arch(&track, terms, arch.variances, arch.basis, arch.gram)
        log_ratio += self.compute_log_prior_ratio(arch, &track, new.term_counts)
        return log_ratio > -INFINITY and self.attempt_exchange(arch, new, log_ratio)

    cdef bint attempt_term_jump(self, Arch arch, bint with_refit) except -1:
        """Add or remove one or two terms of a harmonic; also refit the track if `with_refit`."""
        cdef Py_ssize_t n = self.rng.draw_integer(HARMONICS), change = self.draw_count_change()
        cdef Py_ssize_t[HARMONICS] term_counts = arch.term_counts
        term_counts[n] += change
        cdef double log_ratio = self.compute_log_prior_ratio(arch, &arch.track, term_counts)
        # A refit can move a harmonic out of the band, so require the harmonic in both arches.
        if log_ratio == -INFINITY or (with_refit and min(term_counts[n], arch.term_counts[n]) == 0):
            return False
        if change < 0:
            new = arch.truncate_terms(n + 1, term_counts[n])
        else:
            terms = create_terms(n + 1, arch.term_counts[n], term_counts[n])
            new = arch.append_terms(
                terms, self.draw_variances(change), self.compute_basis(&arch.track, terms)
            )
        return (
            self.attempt_refit(arch, new, 1)
            if with_refit
            else self.attempt_exchange(arch, new, log_ratio)
        )

    cdef object draw_variances(self, Py_ssize_t count):
        return np.array([self.prior.snr_prior.draw_variance(self.rng) for _ in range(count)])

    cdef double resample_variances(self, Arch arch) except -1:
        """Resample the variances of `arch` given its amplitudes; return their maximum."""
        cdef const double complex[::1] x = arch.amplitudes
        cdef double[::1] variances = arch.variances
        cdef double max_variance = 0, snr
        cdef Py_ssize_t i
        for i in range(x.shape[0]):
            snr = sqrt(abs_squared(x[i]))
            variances[i] = self.prior.snr_prior.draw_variance_given(self.rng, snr)
            max_variance = max(max_variance, variances[i])
        return max_variance

    cdef bint attempt_exchange(self, Arch old, Arch new, double log_ratio) except -1:
        """Accept or reject replacing `old` with `new`; either may be None."""
        partial_residual = self.residual if old is None else self.residual + old.strain
        target = partial_residual.conj()
        if old is not None:
            log_ratio -= old.compute_log_marginal_likelihood(target, self.beta)
        if new is not None:
            log_ratio += new.compute_log_marginal_likelihood(target, self.beta)
        if not self.rng.accept_or_reject(log_ratio):
            return False
        if new is None:
            self.arches.remove(old)
            self.residual = partial_residual
            return True
        new.draw_amplitudes(self.rng)
        if np.vdot(new.strain, self.weight_ratio * new.strain).real < square(self.prior.min_snr):
            return False
        self.residual = partial_residual - new.strain
        if old is None:
            self.arches.append(new)
        else:
            self.arches[self.arches.index(old)] = new
        return True


cdef object create_terms(Py_ssize_t harmonic, Py_ssize_t start, Py_ssize_t stop):
    """Return rows (harmonic, order) for the orders in range(start, stop)."""
    return np.column_stack([np.full(stop - start, harmonic), np.arange(start, stop)])
