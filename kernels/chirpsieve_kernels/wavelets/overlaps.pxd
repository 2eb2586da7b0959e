cimport cython

from chirpsieve_kernels.simd.table cimport ComplexPair


# Central time t0 (s from the segment start), central frequency f0 (Hz) and decay time tau (s).
cdef struct WaveletShape:
    double time
    double frequency
    double tau


@cython.final
cdef class FrequencySeries:
    cdef Py_ssize_t first_bin, bin_count, sample_count, wrap_count
    cdef double duration, deconvolution_tau, max_frequency
    cdef FrequencySeries low_band
    cdef bint is_complex
    cdef double[::1] re, im, time_series
    cdef object spectrum, time_buffer, pre_emphasis

    cdef void compute_one_sided_sums(
        self, WaveletShape shape, int moment_count, double complex* sums
    ) noexcept
    cdef void compute_gaussian_sums(
        self, WaveletShape shape, int moment_count, double complex* sums
    ) noexcept
    cdef ComplexPair compute_projection(self, WaveletShape shape) noexcept
    cdef WaveletShape compute_atom_overlap(
        self, WaveletShape a, WaveletShape b, int moment_count, double complex* sums
    ) noexcept
    cdef void compute_overlap(self, WaveletShape a, WaveletShape b, double* block) noexcept


cdef inline WaveletShape negate_frequency(WaveletShape shape) noexcept:
    return WaveletShape(shape.time, -shape.frequency, shape.tau)


cdef inline void fill_quadrature_block(
    double complex direct, double complex mirrored, double* block
) noexcept:
    """Write the 2 x 2 quadrature inner products of two atoms to `block`.

    `direct` is the atoms' overlap, and `mirrored` is that with the second's frequency negated.
    """
    block[0], block[1] = direct.real + mirrored.real, direct.imag - mirrored.imag
    block[2], block[3] = -direct.imag - mirrored.imag, direct.real - mirrored.real
