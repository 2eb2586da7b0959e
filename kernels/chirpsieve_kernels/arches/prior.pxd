cimport cython

from chirpsieve_kernels.arches.grid cimport COEFFICIENTS, HARMONICS, Track
from chirpsieve_kernels.metropolis cimport RandomStream
from chirpsieve_kernels.wavelets.prior cimport SnrPrior


@cython.final
cdef class ArchPrior:
    cdef readonly Py_ssize_t max_count
    cdef SnrPrior snr_prior
    cdef double extra_term_probability, extra_mode_probability, extra_modulation_probability
    cdef double min_snr, log_volume
    cdef double[2] time_range, band, spectral_index
    cdef double[2] half_duration_range, fundamental_range, modulation_range
    cdef double[COEFFICIENTS] coefficient_sigmas
    cdef double[HARMONICS] harmonic_probabilities
    cdef const double[::1] frequencies, asd
    cdef object weights

    cdef double get_harmonic_probability(self, const Track* track, Py_ssize_t harmonic) noexcept
    cdef object compute_unit_amplitudes(self, const Track* track, const Py_ssize_t[:, ::1] terms)
    cdef double compute_log_density(
        self, const Track* track, const Py_ssize_t* term_counts
    ) noexcept
    cdef void draw_track(self, RandomStream rng, Track* track) noexcept
    cdef void draw_term_counts(
        self, RandomStream rng, const Track* track, Py_ssize_t* term_counts
    ) noexcept


cdef double compute_normal_log_density(double x, double sigma) noexcept
