cimport cython

from chirpsieve_kernels.metropolis cimport RandomStream
from chirpsieve_kernels.wavelets.overlaps cimport FrequencySeries, WaveletShape


@cython.final
cdef class SnrPrior:
    cdef double scale, index, max_snr, normalization

    cdef double compute_log_density(self, double snr) noexcept
    cdef double draw_variance(self, RandomStream rng) noexcept
    cdef double draw_variance_given(self, RandomStream rng, double snr) noexcept


@cython.final
cdef class WaveletPrior:
    cdef readonly Py_ssize_t max_count
    cdef double duration, q_min, q_max, area, min_time, max_time
    cdef readonly SnrPrior snr_prior
    cdef double[::1] band_edges
    cdef FrequencySeries weights

    cdef double compute_shape_density(self, WaveletShape shape) noexcept
    cdef void compute_norms(self, WaveletShape shape, double* out) noexcept
    cdef double draw_variance(self, RandomStream rng) noexcept
    cdef double draw_variance_given(self, RandomStream rng, double snr) noexcept


cdef WaveletShape convert_row_to_shape(const double* row) noexcept
cdef double compute_q(WaveletShape shape) noexcept
cdef double compute_phase_factor(const double* norms, const double* x) noexcept
