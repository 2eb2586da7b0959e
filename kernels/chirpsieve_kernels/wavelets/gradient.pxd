cimport cython

from chirpsieve_kernels.wavelets.wavelet_set cimport WaveletGroup, WaveletSet


# A wavelet's inner products (index 0), and their derivatives per unit extent in t0 (1), f0 (2) and
# ln tau (3). Each is a 2 x 2 block whose rows are that wavelet's quadratures.
cdef struct Expansion:
    double[4][4] terms


@cython.final
cdef class MarginalLikelihoodGradient:
    cdef WaveletSet wavelet_set
    cdef double[:, :, ::1] expansions

    cdef Expansion* get_expansion(self, Py_ssize_t member, Py_ssize_t column) noexcept
    cdef void update_overlaps(self, const WaveletGroup* group) noexcept
    cdef void compute_gradient(self, WaveletGroup* group, double beta, double* out) noexcept
