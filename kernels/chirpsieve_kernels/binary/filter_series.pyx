"""The matched filter's output as a time series, computed on demand and cached."""

import numpy as np

cimport cython
from libc.math cimport floor

cdef enum:
    CACHE_SIZE = 1024
    EMPTY_SLOT = 2_000_000_000


@cython.final
cdef class FilterSeries:
    """The output for the current template and data of `likelihood`, every `sample_interval` (s)."""

    def __init__(self, BinaryLikelihood likelihood, double sample_interval):
        self.likelihood, self.sample_interval = likelihood, sample_interval
        cache_shape = likelihood.network.detector_count, CACHE_SIZE
        self.cached_indices = np.full(cache_shape, EMPTY_SLOT, dtype=np.longlong)
        self.cached_values = np.empty(cache_shape, dtype=complex)

    cdef double complex interpolate_output(self, Py_ssize_t detector, double lag) noexcept:
        """Return the output at `lag` (s), by Lagrange interpolation of the six nearest samples."""
        cdef double lower_index = floor(lag / self.sample_interval)
        cdef double[6] weights
        compute_lagrange_weights(lag / self.sample_interval - lower_index, weights)
        cdef double complex total = 0
        cdef long long sample_index, slot, i
        for i in range(6):
            sample_index = <long long>lower_index - 2 + i
            slot = sample_index & (CACHE_SIZE - 1)
            if self.cached_indices[detector, slot] != sample_index:
                self.cached_indices[detector, slot] = sample_index
                self.cached_values[detector, slot] = self.likelihood.compute_overlap(
                    self.likelihood.filter, detector, sample_index * self.sample_interval
                )
            total.real += weights[i] * self.cached_values[detector, slot].real
            total.imag += weights[i] * self.cached_values[detector, slot].imag
        return total
