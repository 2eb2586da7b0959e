"""An arch's basis terms, on the coarse time grid that defines them and on the frequency bins."""

import numpy as np
from scipy.fft import fft

cimport cython
from libc.math cimport M_PI, ceil, cos, fabs, pow, sin

from chirpsieve_kernels.metropolis cimport square

# The fraction of each half of an arch that is tapered.
cdef double TAPER = 0.15

TAPER_FRACTION = TAPER
MAX_HARMONICS, MAX_FOURIER_MODES, MAX_MODULATION_MODES = HARMONICS, FOURIER_MODES, MODULATION_MODES
# The frequency (Hz) below which the power-law spectrum flattens.
KNEE_FREQUENCY = 4.0


cdef inline double complex compute_phasor(double angle) noexcept:
    return cos(angle) + 1j * sin(angle)


cdef inline void fill_cosines(double* cosines, Py_ssize_t max_multiple, double cosine) noexcept:
    """Set cosines[n] = cosines[0] cos(n x) for `cosine` = cos(x), by the Chebyshev recurrence."""
    cdef Py_ssize_t n
    cosines[1] = cosines[0] * cosine
    for n in range(2, max_multiple + 1):
        cosines[n] = 2 * cosine * cosines[n - 1] - cosines[n - 2]


@cython.final
cdef class ArchGrid:
    """The time and frequency grids on which arches are evaluated.

    Args:
        first_bin: Index of the first frequency bin.
        bin_count: Number of bins that arches occupy.
        duration: Segment duration (s).
        window: The segment's window, at evenly spaced times.
    """

    def __init__(self, Py_ssize_t first_bin, Py_ssize_t bin_count, double duration, window):
        self.first_bin, self.bin_count, self.window = first_bin, bin_count, window
        self.time_step = duration / len(window)
        self.log_frequencies = np.log(
            np.hypot((first_bin + np.arange(bin_count)) / duration, KNEE_FREQUENCY)
        )

    cdef (Py_ssize_t, Py_ssize_t) find_sample_range(self, const Track* track) noexcept:
        cdef double start = max(0.0, ceil((track.time - track.half_duration) / self.time_step))
        cdef Py_ssize_t stop = <Py_ssize_t>ceil((track.time + track.half_duration) / self.time_step)
        return <Py_ssize_t>start, min(stop, self.window.shape[0])

    cdef object compute_phase_basis(self, const Track* track, const Track* interval):
        """Return the fundamental's phase per Hz of each coefficient, during track `interval`."""
        result = np.zeros((COEFFICIENTS, self.window.shape[0]))
        cdef double[:, ::1] out = result
        cdef double[FOURIER_MODES + 1] cosines
        cdef Py_ssize_t i, n, start, stop
        start, stop = self.find_sample_range(interval)
        cdef double offset = start * self.time_step - track.time
        cdef double rate = 2 * M_PI * track.modulation_frequency
        cdef double complex modulation = compute_phasor(rate * offset) / track.modulation_frequency
        cdef double complex modulation_rotation = compute_phasor(rate * self.time_step)
        cdef double complex theta = compute_phasor(M_PI / 2 * (offset / track.half_duration + 1))
        cdef double complex theta_rotation = compute_phasor(
            M_PI / 2 * self.time_step / track.half_duration
        )
        cosines[0] = 1
        for i in range(start, stop):
            fill_cosines(cosines, FOURIER_MODES, theta.real)
            for n in range(FOURIER_MODES):
                out[n, i] = -4 * track.half_duration / (n + 1) * cosines[n + 1]
            for n in range(MODULATION_MODES):
                out[FOURIER_MODES + 2 * n, i] = cosines[n] * modulation.real
                out[FOURIER_MODES + 2 * n + 1, i] = cosines[n] * modulation.imag
            modulation, theta = modulation * modulation_rotation, theta * theta_rotation
        return result

    cdef object compute_phase(self, const Track* track, const Track* interval):
        """Return the phase (rad) of the fundamental of `track`, during track `interval`."""
        return (
            np.asarray(<double[:COEFFICIENTS]><double*>track.c)
            @ self.compute_phase_basis(track, interval)
        )

    cdef object compute_series(self, const Track* track, const Py_ssize_t[:, ::1] terms, phase):
        """Return complex time series, one per row of `terms`, whose real parts are the terms."""
        result = np.zeros((terms.shape[0], self.window.shape[0]), dtype=complex)
        cdef double complex[:, ::1] out = result
        cdef const double[::1] angles = phase
        cdef double complex[HARMONICS + 1] carriers
        cdef double[HARMONICS + 1] scales
        cdef double[MAX_ORDER + 2] envelopes
        cdef Py_ssize_t i, n, start, stop, max_harmonic = 1, max_order = 0
        for n in range(terms.shape[0]):
            max_harmonic, max_order = max(max_harmonic, terms[n, 0]), max(max_order, terms[n, 1])
            scales[terms[n, 0]] = pow(terms[n, 0] * track.c[0], track.spectral_index)
        start, stop = self.find_sample_range(track)
        cdef double u = (start * self.time_step - track.time) / track.half_duration
        cdef double complex theta = compute_phasor(M_PI / 2 * (u + 1))
        cdef double complex theta_rotation = compute_phasor(
            M_PI / 2 * self.time_step / track.half_duration
        )
        for i in range(start, stop):
            u = (i * self.time_step - track.time) / track.half_duration
            carriers[1] = compute_phasor(angles[i])
            for n in range(2, max_harmonic + 1):
                carriers[n] = carriers[n - 1] * carriers[1]
            envelopes[0] = self.window[i]
            if 1 - fabs(u) < TAPER:
                envelopes[0] *= square(sin(M_PI / 2 * (1 - fabs(u)) / TAPER))
            fill_cosines(envelopes, max_order, theta.real)
            for n in range(terms.shape[0]):
                out[n, i] = carriers[terms[n, 0]] * (scales[terms[n, 0]] * envelopes[terms[n, 1]])
            theta = theta * theta_rotation
        return result

    cdef object compute_transforms(self, series, double spectral_index):
        """Return the Fourier transforms (strain / Hz) of `series`, scaled by the power law."""
        response = np.exp(-spectral_index * self.log_frequencies) * (self.time_step / 2)
        return fft(series)[..., self.first_bin:self.first_bin + self.bin_count] * response

    def compute_strain(self, const double[:, ::1] tracks, terms):
        """Return the summed Fourier transform (strain / Hz) of arches.

        Args:
            tracks: One row of `Track` fields per arch.
            terms: Rows (arch index, harmonic, order, A in strain, phi in rad).
        """
        total = np.zeros(self.bin_count, dtype=complex)
        cdef const Track* track
        cdef Py_ssize_t i
        for i in range(tracks.shape[0]):
            track, arch_terms = <const Track*>&tracks[i, 0], terms[terms[:, 0] == i]
            series = self.compute_series(
                track, arch_terms[:, 1:3].astype(np.intp), self.compute_phase(track, track)
            )
            total += self.compute_transforms(
                (arch_terms[:, 3] * np.exp(1j * arch_terms[:, 4])) @ series, track.spectral_index
            )
        return total
