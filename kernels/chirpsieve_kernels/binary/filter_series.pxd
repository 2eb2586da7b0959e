cimport cython

from chirpsieve_kernels.binary.likelihood cimport BinaryLikelihood


@cython.final
cdef class FilterSeries:
    cdef BinaryLikelihood likelihood
    cdef double sample_interval
    cdef long long[:, ::1] cached_indices
    cdef double complex[:, ::1] cached_values

    cdef double complex interpolate_output(self, Py_ssize_t detector, double lag) noexcept


cdef inline void compute_lagrange_weights(double x, double* weights) noexcept:
    """Write the `weights` of the samples at -2 to 3 for the value at `x`, between 0 and 1."""
    cdef double left = (x + 2) * (x + 1), middle = x * (x - 1), right = (x - 2) * (x - 3)
    weights[0] = -(x + 1) * middle * right / 120
    weights[1] = (x + 2) * middle * right / 24
    weights[2] = -left * (x - 1) * right / 12
    weights[3] = left * x * right / 12
    weights[4] = -left * middle * (x - 3) / 24
    weights[5] = left * middle * (x - 2) / 120
