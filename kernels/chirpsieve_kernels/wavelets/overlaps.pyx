"""Inner products of wavelets with data and with each other, and their frequency-domain strain.

A wavelet is Re(alpha g), with the atom g = exp(-(t - t0)^2 / tau^2 + 2 pi i f0 (t - t0)) and alpha
= A exp(i phi). It is linear in the real and imaginary parts of alpha: its cosine and sine
quadratures. Every inner product is a Gaussian-weighted sum of a spectrum, which Poisson summation
converts into a Gaussian-weighted sum of its time series. Evaluating the shorter of the two makes
the cost of a short wavelet independent of the segment duration.
"""

import numpy as np
from scipy.fft import irfft, next_fast_len

cimport cython
from libc.math cimport M_PI, ceil, cos, exp, fabs, floor, sin, sqrt

from chirpsieve_kernels.metropolis cimport square
from chirpsieve_kernels.simd.dispatch cimport loops
from chirpsieve_kernels.simd.table cimport PADDING, Atom

# Gaussians exp(-x^2) are truncated at this x, where they equal 2e-15.
cdef double GAUSSIAN_CUTOFF = 5.8
# ln of the pre-emphasis at the maximum frequency. Aliases are suppressed by three times this.
cdef double MAX_LOG_EMPHASIS = 8
# Below this bin count, a frequency-domain sum is as fast as a time-domain one.
cdef Py_ssize_t MIN_LOW_BAND_BINS = 1000
cdef double SQRT_PI = sqrt(M_PI)


cdef struct Support:
    Py_ssize_t start
    Py_ssize_t count
    Atom atom


cdef inline Support find_frequency_support(
    double frequency,
    double tau,
    double time,
    double duration,
    Py_ssize_t first_bin,
    Py_ssize_t bin_count,
) noexcept:
    """Return the bins where exp(-(pi tau (f - frequency))^2 + 2 pi i f time) is significant."""
    cdef double step = M_PI * tau / duration, center = frequency * duration - first_bin
    cdef double low = max(0.0, ceil(center - GAUSSIAN_CUTOFF / step))
    cdef double high = min(<double>bin_count, floor(center + GAUSSIAN_CUTOFF / step) + 1)
    cdef double cycle_step = time / duration
    return Support(
        <Py_ssize_t>low,
        <Py_ssize_t>(high - low),
        Atom((low - center) * step, step, (first_bin + low) * cycle_step, cycle_step),
    )


cdef inline void compute_atom_sums(
    const double* x, Py_ssize_t count, Atom atom, int moment_count, double complex* sums
) noexcept:
    cdef ComplexPair[3] moments
    cdef int k
    if moment_count == 1:
        moments[0] = loops.sum_atom(x, count, atom)
    else:
        loops.sum_atom_moments(x, count, atom, moments)
    for k in range(moment_count):
        sums[k].real, sums[k].imag = moments[k].re, moments[k].im


@cython.final
cdef class FrequencySeries:
    """A spectrum on consecutive frequency bins, stored with its time series.

    The shortest wavelets would fall between the time samples. The time series is therefore
    pre-emphasised by exp((pi f deconvolution_tau)^2), and every Gaussian is widened to compensate.
    The lowest quarter of a long spectrum has its own, more coarsely sampled series, `low_band`.

    Args:
        first_bin: Index of the first frequency bin.
        bin_count: Number of bins.
        duration: Segment duration (s).
        band_limited: Whether the series serves only Gaussians that vanish above its `max_frequency`
            (Hz), and so needs no pre-emphasis.
    """

    def __init__(
        self, Py_ssize_t first_bin, Py_ssize_t bin_count, double duration, bint band_limited=False
    ):
        cdef Py_ssize_t end = first_bin + bin_count
        cdef double log_emphasis = 0 if band_limited else MAX_LOG_EMPHASIS
        self.first_bin, self.bin_count, self.duration, self.max_frequency = (
            first_bin, bin_count, duration, end / duration
        )
        self.sample_count = next_fast_len((2 if band_limited else 3) * end, real=True)
        self.wrap_count = min(self.sample_count, 16384)
        self.deconvolution_tau = sqrt(log_emphasis) / (M_PI * self.max_frequency)
        self.pre_emphasis = np.exp(log_emphasis * (np.arange(first_bin, end) / end) ** 2)
        self.re, self.im = np.zeros(bin_count + PADDING), np.zeros(bin_count + PADDING)
        self.spectrum = np.zeros(self.sample_count // 2 + 1, dtype=complex)
        self.time_series = self.time_buffer = np.zeros(self.sample_count + self.wrap_count)
        if end // 4 - first_bin > MIN_LOW_BAND_BINS:
            self.low_band = FrequencySeries(
                first_bin, end // 4 - first_bin, duration, band_limited=True
            )

    def fill(self, values):
        """Store `values` (likelihood weights, or weights times strain) per bin; return self."""
        self.is_complex = np.iscomplexobj(values)
        np.asarray(self.re)[:self.bin_count] = values.real
        np.asarray(self.im)[:self.bin_count] = values.imag
        np.multiply(
            values,
            self.pre_emphasis,
            out=self.spectrum[self.first_bin:self.first_bin + self.bin_count],
        )
        series = irfft(self.spectrum, self.sample_count, norm="forward")
        self.time_buffer[:self.sample_count] = series
        self.time_buffer[self.sample_count:] = series[:self.wrap_count]
        if self.low_band is not None:
            self.low_band.fill(values[:self.low_band.bin_count])
        return self

    cdef void compute_one_sided_sums(
        self, WaveletShape shape, int moment_count, double complex* sums
    ) noexcept:
        cdef Support support = find_frequency_support(
            shape.frequency, shape.tau, shape.time, self.duration, self.first_bin, self.bin_count
        )
        cdef double complex[3] imaginary
        cdef int k
        if support.count <= 0:
            for k in range(moment_count):
                sums[k] = 0
            return
        compute_atom_sums(&self.re[support.start], support.count, support.atom, moment_count, sums)
        if self.is_complex:
            compute_atom_sums(
                &self.im[support.start], support.count, support.atom, moment_count, imaginary
            )
            for k in range(moment_count):
                sums[k] += 1j * imaginary[k]

    cdef void compute_gaussian_sums(
        self, WaveletShape shape, int moment_count, double complex* sums
    ) noexcept:
        """Write to `sums` half the sums, over both signs of f, of X u^k exp(-u^2 + 2 pi i f t0).

        Here u = pi tau (f - f0), and k is in range(moment_count). `moment_count` is 1 or 3.
        """
        cdef double half_width = GAUSSIAN_CUTOFF / (M_PI * shape.tau)
        if (
            self.low_band is not None
            and fabs(shape.frequency) + half_width < self.low_band.max_frequency
        ):
            self.low_band.compute_gaussian_sums(shape, moment_count, sums)
            return
        cdef double dt = self.duration / self.sample_count
        cdef double width = sqrt(square(shape.tau) + square(self.deconvolution_tau))
        cdef double count = 2 * GAUSSIAN_CUTOFF * width / dt + 1
        cdef double complex[3] moments
        cdef int k
        if count >= min(2 * half_width * self.duration, <double>(self.wrap_count - PADDING)):
            self.compute_one_sided_sums(shape, moment_count, sums)
            self.compute_one_sided_sums(negate_frequency(shape), moment_count, moments)
            for k in range(moment_count):
                sums[k] = 0.5 * sums[k] + (-0.5 if k % 2 else 0.5) * moments[k].conjugate()
            return
        cdef double ratio = shape.tau / width, frequency = shape.frequency * square(ratio)
        cdef double damping = M_PI * shape.frequency * self.deconvolution_tau * ratio
        cdef double scale = exp(-square(damping)) * dt / (2 * SQRT_PI * width)
        cdef double start = ceil((shape.time - GAUSSIAN_CUTOFF * width) / dt)
        cdef Py_ssize_t index = <Py_ssize_t>(
            start - self.sample_count * floor(start / self.sample_count)
        )
        start = start * dt - shape.time
        cdef Atom atom = Atom(start / width, dt / width, -frequency * start, -frequency * dt)
        compute_atom_sums(&self.time_series[index], <Py_ssize_t>count, atom, moment_count, moments)
        sums[0] = scale * moments[0]
        if moment_count > 1:  # by derivatives of the first sum with respect to f0
            damping *= self.deconvolution_tau / width
            sums[1] = -scale * (damping * moments[0] + 1j * ratio * moments[1])
            sums[2] = (
                (square(damping) + square(ratio) / 2) * moments[0] - square(ratio) * moments[2]
            )
            sums[2] = scale * (sums[2] + 2j * damping * ratio * moments[1])

    cdef ComplexPair compute_projection(self, WaveletShape shape) noexcept:
        """Return the inner products of this weighted strain with both quadratures of `shape`."""
        cdef double complex z
        self.compute_gaussian_sums(shape, 1, &z)
        return ComplexPair(SQRT_PI * shape.tau * z.real, SQRT_PI * shape.tau * z.imag)

    cdef WaveletShape compute_atom_overlap(
        self, WaveletShape a, WaveletShape b, int moment_count, double complex* sums
    ) noexcept:
        """Write to `sums` the moments of these weights under the product of atoms `a` and `b`.

        Returns the shape of that product, which is a Gaussian.
        """
        cdef double tau_squared = square(a.tau) + square(b.tau)
        cdef double separation = (
            square(M_PI * a.tau * b.tau * (a.frequency - b.frequency)) / tau_squared
        )
        cdef double center = (
            (square(a.tau) * a.frequency + square(b.tau) * b.frequency) / tau_squared
        )
        cdef WaveletShape product = WaveletShape(b.time - a.time, center, sqrt(tau_squared))
        cdef int k
        if separation > square(GAUSSIAN_CUTOFF):
            for k in range(moment_count):
                sums[k] = 0
            return product
        cdef double scale = M_PI * a.tau * b.tau * exp(-separation) / 2
        self.compute_gaussian_sums(product, moment_count, sums)
        for k in range(moment_count):
            sums[k] *= scale
        return product

    cdef void compute_overlap(self, WaveletShape a, WaveletShape b, double* block) noexcept:
        """Write to `block` the 2 x 2 weighted inner products of `a` (rows) and `b` (columns)."""
        cdef double complex direct, mirrored
        self.compute_atom_overlap(a, b, 1, &direct)
        self.compute_atom_overlap(a, negate_frequency(b), 1, &mirrored)
        fill_quadrature_block(direct, mirrored, block)


def compute_wavelet_strain(
    const double[:, ::1] wavelets, Py_ssize_t first_bin, Py_ssize_t bin_count, double duration
):
    """Return the summed Fourier transform (strain / Hz) of wavelets.

    Args:
        wavelets: Rows (t0 in s, f0 in Hz, Q, A in strain, phi in rad).
        first_bin: Index of the first frequency bin.
        bin_count: Number of bins.
        duration: Segment duration (s).
    """
    parts = np.zeros((2, bin_count + PADDING))
    cdef double[:, ::1] out = parts
    cdef Py_ssize_t i
    cdef int sign
    cdef double tau, scale
    cdef Support support
    for i in range(wavelets.shape[0]):
        tau = wavelets[i, 2] / (2 * M_PI * wavelets[i, 1])
        scale = SQRT_PI * tau * wavelets[i, 3] / 2
        for sign in range(1, -2, -2):
            support = find_frequency_support(
                sign * wavelets[i, 1], tau, -wavelets[i, 0], duration, first_bin, bin_count
            )
            if support.count > 0:
                loops.add_atom(
                    &out[0, support.start],
                    &out[1, support.start],
                    support.count,
                    support.atom,
                    ComplexPair(scale * cos(wavelets[i, 4]), sign * scale * sin(wavelets[i, 4])),
                )
    strain = np.empty(bin_count, dtype=complex)
    strain.real, strain.imag = parts[:, :bin_count]
    return strain
