cimport cython

cdef enum:
    HARMONICS = 8
    MAX_ORDER = 24
    FOURIER_MODES = 12
    MODULATION_MODES = 4
    COEFFICIENTS = FOURIER_MODES + 2 * MODULATION_MODES


# An arch extends `half_duration` (s) on either side of `time`, over which an angle theta runs from
# 0 to pi. Its fundamental (Hz) is the sum of c[n] sin((n + 1) theta) over the Fourier modes. The
# remaining coefficients are pairs that modulate it at `modulation_frequency` (Hz). In each group,
# the unused coefficients are zero and come last. The spectrum falls as f^-spectral_index.
cdef struct Track:
    double time
    double half_duration
    double modulation_frequency
    double spectral_index
    double[COEFFICIENTS] c


cdef inline Py_ssize_t count_fourier_modes(const Track* track) noexcept:
    cdef Py_ssize_t count = 0
    while count < FOURIER_MODES and track.c[count] != 0:
        count += 1
    return count


cdef inline Py_ssize_t count_modulation_modes(const Track* track) noexcept:
    cdef Py_ssize_t count = 0
    while count < MODULATION_MODES and track.c[FOURIER_MODES + 2 * count] != 0:
        count += 1
    return count


@cython.final
cdef class ArchGrid:
    cdef readonly Py_ssize_t first_bin, bin_count
    cdef double time_step
    cdef const double[::1] window
    cdef object log_frequencies

    cdef (Py_ssize_t, Py_ssize_t) find_sample_range(self, const Track* track) noexcept
    cdef object compute_phase_basis(self, const Track* track, const Track* interval)
    cdef object compute_phase(self, const Track* track, const Track* interval)
    cdef object compute_series(self, const Track* track, const Py_ssize_t[:, ::1] terms, phase)
    cdef object compute_transforms(self, series, double spectral_index)
