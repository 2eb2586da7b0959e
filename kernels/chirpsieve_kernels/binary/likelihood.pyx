"""The aligned-spin binary's likelihood, from summary data on the relative-binning grid."""

import numpy as np

cimport cython
from libc.math cimport cos, sin

from chirpsieve_kernels.binary.network cimport DetectorResponse, compute_direction
from chirpsieve_kernels.binary.source cimport SOURCE_SIZE, abs_squared
from chirpsieve_kernels.simd.dispatch cimport loops
from chirpsieve_kernels.simd.table cimport PADDING, ComplexPair


@cython.final
cdef class MatchedFilter:
    """A template, with its products with the data and its squared norm in each detector."""

    def __init__(self, Py_ssize_t detector_count, Py_ssize_t grid_size):
        self.template = Template(grid_size)
        self.re, self.im = np.zeros((2, detector_count, grid_size + PADDING))


@cython.final
cdef class BinaryLikelihood:
    """The likelihood of one binary in `network`, with templates from `waveform_ratio`.

    `fiducial_time` is the fiducial waveform's merger time, in seconds from the segment's start.
    """

    def __init__(self, WaveformRatio waveform_ratio, DetectorNetwork network, double fiducial_time):
        self.waveform_ratio, self.network = waveform_ratio, network
        self.fiducial_time = fiducial_time
        self.filter = MatchedFilter(network.detector_count, waveform_ratio.grid_size)

    def load_state(self, const double[::1] parameters):
        """Set the binary's `parameters`, laid out as SourceParameters, and compute its template."""
        if parameters.shape[0] != SOURCE_SIZE:
            raise ValueError(f"parameters must have {SOURCE_SIZE} values")
        self.source = (<const SourceParameters*>&parameters[0])[0]
        self.waveform_ratio.compute_template(self.filter.template, &self.source.intrinsic)

    def set_data(self, summary_data):
        """Set the data, and filter them with the loaded binary's template.

        `summary_data` stacks three arrays, each by detector and grid point: the real and imaginary
        parts of the weighted strain over the fiducial waveform, and the weights.
        """
        if summary_data.shape != (3, self.network.detector_count, self.waveform_ratio.grid_size):
            raise ValueError("summary_data must have shape (3, detector count, grid size)")
        self.data_re, self.data_im, self.weights = summary_data
        self.update_filter(self.filter)

    def get_parameters(self):
        """Return a copy of the binary's current parameters."""
        return np.array(<double[:SOURCE_SIZE]>(<double*>&self.source))

    def compute_strain_ratios(self):
        """Return each detector's strain over the fiducial waveform, on the grid."""
        cdef Projection projection = self.compute_projection()
        f = np.asarray(self.waveform_ratio.grid)[:self.waveform_ratio.grid_size]
        ratio = np.asarray(self.filter.template.normalized_ratio)
        return [
            projection.gain[d] * ratio * np.exp(-2j * np.pi * projection.lag[d] * f)
            for d in range(self.network.detector_count)
        ]

    def get_squared_snrs(self):
        """Return each detector's squared optimal SNR."""
        cdef Projection projection = self.compute_projection()
        return np.array(
            [
                abs_squared(projection.gain[d]) * self.filter.squared_norms[d]
                for d in range(self.network.detector_count)
            ]
        )

    def get_log_likelihood_ratio(self):
        """Return ln L with the binary minus ln L without it."""
        cdef Projection projection = self.compute_projection()
        return self.compute_log_likelihood(self.filter, &projection)

    cdef void update_filter(self, MatchedFilter filter) noexcept:
        """Recompute the products and squared norms of `filter` from its template."""
        cdef const double complex* ratio = &filter.template.normalized_ratio[0]
        cdef Py_ssize_t d, m
        cdef double total, re, im
        for d in range(self.network.detector_count):
            total = 0
            for m in range(self.waveform_ratio.grid_size):
                re, im = self.data_re[d, m], self.data_im[d, m]
                filter.re[d, m] = re * ratio[m].real + im * ratio[m].imag
                filter.im[d, m] = im * ratio[m].real - re * ratio[m].imag
                total += self.weights[d, m] * abs_squared(ratio[m])
            filter.squared_norms[d] = total

    cdef double complex compute_overlap(
        self, MatchedFilter filter, Py_ssize_t detector, double lag
    ) noexcept:
        """Return the complex output of `filter` in `detector` at `lag` (s)."""
        cdef ComplexPair z = loops.sum_time_shifted(
            &self.waveform_ratio.grid[0],
            &filter.re[detector, 0],
            &filter.im[detector, 0],
            self.waveform_ratio.grid_size,
            lag,
        )
        return z.re + 1j * z.im

    cdef double complex compute_amplitude(self) noexcept:
        """Return the complex factor that is common to all detectors' gains."""
        cdef double angle = 2 * self.source.phase + self.filter.template.phase
        return (cos(angle) + 1j * sin(angle)) * (self.filter.template.norm / self.source.distance)

    cdef Projection compute_projection(self) noexcept:
        cdef SourceParameters* source = &self.source
        cdef double complex amplitude = self.compute_amplitude()
        cdef double lag = source.time + self.filter.template.delay - self.fiducial_time
        cdef DetectorResponse response
        cdef Projection projection
        cdef Py_ssize_t d
        self.network.compute_response(
            compute_direction(source.longitude, source.sin_dec),
            source.cos_iota,
            source.psi,
            &response,
        )
        for d in range(self.network.detector_count):
            projection.gain[d] = amplitude * response.gain[d]
            projection.lag[d] = lag + response.delay[d]
        return projection

    cdef double compute_log_likelihood(
        self, MatchedFilter filter, const Projection* projection
    ) noexcept:
        cdef double total = 0
        cdef Py_ssize_t d
        for d in range(self.network.detector_count):
            total += (
                projection.gain[d].conjugate() * self.compute_overlap(filter, d, projection.lag[d])
            ).real
            total -= abs_squared(projection.gain[d]) * filter.squared_norms[d] / 2
        return total
