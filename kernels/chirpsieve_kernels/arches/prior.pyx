"""The prior of one arch: its track, and the number of terms in each harmonic's envelope."""

import numpy as np

cimport cython
from libc.math cimport INFINITY, M_PI, log, sqrt

from chirpsieve_kernels.arches.grid cimport (
    FOURIER_MODES,
    MAX_ORDER,
    MODULATION_MODES,
    count_fourier_modes,
    count_modulation_modes,
)
from chirpsieve_kernels.metropolis cimport bisect_right, square


cdef double compute_normal_log_density(double x, double sigma) noexcept:
    return -square(x / sigma) / 2 - log(sqrt(2 * M_PI) * sigma)


cdef inline bint is_within(double x, const double* bounds) noexcept:
    return bounds[0] <= x <= bounds[1]


cdef inline double compute_geometric_log_pmf(
    Py_ssize_t count, Py_ssize_t max_count, double probability
) noexcept:
    """Return ln of the probability that `draw_geometric` returns `count`."""
    return count * log(probability) + (count < max_count) * log(1 - probability)


cdef inline Py_ssize_t draw_geometric(
    RandomStream rng, Py_ssize_t max_count, double probability
) noexcept:
    """Count the successes of `probability` before the first failure, up to `max_count`."""
    cdef Py_ssize_t count = 0
    while count < max_count and rng.draw_standard_uniform() < probability:
        count += 1
    return count


@cython.final
cdef class ArchPrior:
    """The prior of an arch's track, term counts and amplitudes.

    The density is set to zero, without renormalisation, for an arch with no term or with an SNR
    below `min_snr`.

    Args:
        time_range: Range of the uniform central time (s).
        band: Frequency range (Hz) in which a harmonic's apex must lie for it to have terms.
        half_duration_range: Range of the log-uniform half-duration (s).
        fundamental_range: Range of the log-uniform fundamental frequency (Hz).
        modulation_range: Range of the uniform modulation frequency (Hz).
        spectral_index: Mean and standard deviation of the normal spectral index.
        coefficient_sigmas: Standard deviation of each coefficient divided by the fundamental.
        harmonic_probabilities: Probability that each in-band harmonic has at least one term.
        extra_term_probability: Probability of each further term of a harmonic.
        extra_mode_probability: Probability of each further Fourier mode.
        extra_modulation_probability: Probability of each further modulation mode.
        snr_prior: Prior of a term's nominal SNR.
        min_snr: Minimum SNR of an arch under `weights`.
        frequencies: Frequencies (Hz) of `asd`.
        asd: Amplitude spectral density (1/sqrt(Hz)) that defines the nominal SNR.
        weights: Fixed likelihood weights that define the SNR for `min_snr`.
        max_count: Maximum number of arches.
    """

    def __init__(
        self,
        *,
        time_range,
        band,
        half_duration_range,
        fundamental_range,
        modulation_range,
        spectral_index,
        coefficient_sigmas,
        harmonic_probabilities,
        extra_term_probability,
        extra_mode_probability,
        extra_modulation_probability,
        snr_prior,
        min_snr,
        frequencies,
        asd,
        weights,
        max_count,
    ):
        self.time_range, self.band, self.spectral_index = time_range, band, spectral_index
        self.half_duration_range = half_duration_range
        self.fundamental_range = fundamental_range
        self.modulation_range = modulation_range
        self.coefficient_sigmas = coefficient_sigmas
        self.harmonic_probabilities = harmonic_probabilities
        self.extra_term_probability = extra_term_probability
        self.extra_mode_probability = extra_mode_probability
        self.extra_modulation_probability = extra_modulation_probability
        self.snr_prior, self.min_snr, self.max_count = snr_prior, min_snr, max_count
        self.frequencies, self.asd, self.weights = frequencies, asd, weights
        self.log_volume = log(
            np.ptp(
                [time_range, np.log(half_duration_range), np.log(fundamental_range)], axis=1
            ).prod()
        )

    cdef double get_harmonic_probability(self, const Track* track, Py_ssize_t harmonic) noexcept:
        return (
            self.harmonic_probabilities[harmonic - 1] * is_within(harmonic * track.c[0], self.band)
        )

    cdef object compute_unit_amplitudes(self, const Track* track, const Py_ssize_t[:, ::1] terms):
        """Return, per term, the amplitude (strain) of a sinusoid of SNR one over half the arch."""
        result = np.empty(terms.shape[0])
        cdef double[::1] out = result
        cdef Py_ssize_t n, i
        for n in range(terms.shape[0]):
            i = bisect_right(
                &self.frequencies[0] + 1, self.asd.shape[0] - 1, terms[n, 0] * track.c[0]
            )
            out[n] = self.asd[i] / sqrt(track.half_duration)
        return result

    cdef double compute_log_density(
        self, const Track* track, const Py_ssize_t* term_counts
    ) noexcept:
        """Return the log prior of `track` and of the `term_counts` by harmonic.

        The density is in time, ln half-duration, spectral index and the coefficients.
        """
        if not (
            is_within(track.time, self.time_range)
            and is_within(track.half_duration, self.half_duration_range)
            and is_within(track.c[0], self.fundamental_range)
            and is_within(track.modulation_frequency, self.modulation_range)
        ):
            return -INFINITY
        cdef double total = compute_normal_log_density(
            track.spectral_index - self.spectral_index[0], self.spectral_index[1]
        )
        cdef double probability
        cdef Py_ssize_t n, total_terms = 0
        total -= self.log_volume + log(track.c[0])
        total += compute_geometric_log_pmf(
            count_fourier_modes(track) - 1, FOURIER_MODES - 1, self.extra_mode_probability
        )
        total += compute_geometric_log_pmf(
            count_modulation_modes(track), MODULATION_MODES, self.extra_modulation_probability
        )
        for n in range(1, COEFFICIENTS):
            if track.c[n] != 0:
                total += compute_normal_log_density(
                    track.c[n], self.coefficient_sigmas[n] * track.c[0]
                )
        for n in range(HARMONICS):
            if not 0 <= term_counts[n] <= MAX_ORDER:
                return -INFINITY
            total_terms, probability = (
                total_terms + term_counts[n], self.get_harmonic_probability(track, n + 1)
            )
            if term_counts[n]:
                total += (
                    log(probability)
                    + compute_geometric_log_pmf(
                        term_counts[n] - 1, MAX_ORDER - 1, self.extra_term_probability
                    )
                )
            else:
                total += log(1 - probability)
        return total if total_terms else -INFINITY

    cdef void draw_track(self, RandomStream rng, Track* track) noexcept:
        cdef Py_ssize_t n, mode_count = (
            1 + draw_geometric(rng, FOURIER_MODES - 1, self.extra_mode_probability)
        )
        cdef Py_ssize_t modulation_count = draw_geometric(
            rng, MODULATION_MODES, self.extra_modulation_probability
        )
        track.time = rng.draw_uniform(self.time_range[0], self.time_range[1])
        track.half_duration = rng.draw_log_uniform(
            self.half_duration_range[0], self.half_duration_range[1]
        )
        track.modulation_frequency = rng.draw_uniform(
            self.modulation_range[0], self.modulation_range[1]
        )
        track.spectral_index = self.spectral_index[0] + self.spectral_index[1] * rng.draw_normal()
        track.c[0] = rng.draw_log_uniform(self.fundamental_range[0], self.fundamental_range[1])
        for n in range(1, COEFFICIENTS):
            track.c[n] = 0
            if n < mode_count or FOURIER_MODES <= n < FOURIER_MODES + 2 * modulation_count:
                track.c[n] = self.coefficient_sigmas[n] * track.c[0] * rng.draw_normal()

    cdef void draw_term_counts(
        self, RandomStream rng, const Track* track, Py_ssize_t* term_counts
    ) noexcept:
        cdef Py_ssize_t n
        for n in range(HARMONICS):
            term_counts[n] = 0
            if rng.draw_standard_uniform() < self.get_harmonic_probability(track, n + 1):
                term_counts[n] = 1 + draw_geometric(rng, MAX_ORDER - 1, self.extra_term_probability)
