"""The birth proposal for arches. Densities are in the coordinates of the prior."""

cimport cython
from libc.math cimport exp, log

from chirpsieve_kernels.arches.grid cimport COEFFICIENTS
from chirpsieve_kernels.arches.prior cimport compute_normal_log_density

# Standard deviations of a birth about a site: time in half-durations, ln half-duration, spectral
# index, and apex frequency in cycles per half-duration.
cdef double TIME_SIGMA = 0.005, DURATION_SIGMA = 0.015, INDEX_SIGMA = 0.7, APEX_SIGMA = 0.1


cdef double scale_frequencies(Track* track, double factor) noexcept:
    """Multiply the frequency coefficients of `track` by `factor`; return ln of the Jacobian."""
    cdef Py_ssize_t n, count = 0
    for n in range(COEFFICIENTS):
        count += track.c[n] != 0
        track.c[n] *= factor
    return count * log(factor)


@cython.final
cdef class BirthSites:
    """An equal-weight Gaussian mixture about `rows`: single-mode tracks found in the data."""

    def __init__(self, rows):
        self.rows = rows

    cdef void draw_track(self, RandomStream rng, Track* track) noexcept:
        """Draw every field of `track` except its modulation frequency."""
        cdef const Track* site = <const Track*>&self.rows[rng.draw_integer(self.rows.shape[0]), 0]
        cdef double modulation_frequency = track.modulation_frequency
        track[0] = site[0]
        track.modulation_frequency = modulation_frequency
        track.time += TIME_SIGMA * site.half_duration * rng.draw_normal()
        track.half_duration *= exp(DURATION_SIGMA * rng.draw_normal())
        track.spectral_index += INDEX_SIGMA * rng.draw_normal()
        track.c[0] += APEX_SIGMA / site.half_duration * rng.draw_normal()

    cdef double compute_density(self, const Track* track) noexcept:
        """Return the proposal density of `track`, which must have a single Fourier mode."""
        cdef double total = 0
        cdef const Track* site
        cdef Py_ssize_t i
        for i in range(self.rows.shape[0]):
            site = <const Track*>&self.rows[i, 0]
            total += exp(
                compute_normal_log_density(track.time - site.time, TIME_SIGMA * site.half_duration)
                + compute_normal_log_density(
                    log(track.half_duration / site.half_duration), DURATION_SIGMA
                )
                + compute_normal_log_density(
                    track.spectral_index - site.spectral_index, INDEX_SIGMA
                )
                + compute_normal_log_density(
                    track.c[0] - site.c[0], APEX_SIGMA / site.half_duration
                )
            )
        return total / self.rows.shape[0]
