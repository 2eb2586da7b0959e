cimport cython

from chirpsieve_kernels.binary.coordinates cimport WaveformParameters
from chirpsieve_kernels.binary.interpolation cimport CubicInterpolator
from chirpsieve_kernels.binary.network cimport DetectorNetwork
from chirpsieve_kernels.binary.source cimport MAX_DETECTORS


cdef enum:
    MAX_HARMONICS = 5
    MAX_PAIRS = 15
    MAX_OUTPUTS = 10


# Pairs of harmonics (a, b) have b <= a, and are ordered by a and then by b.
@cython.final
cdef class HarmonicTemplate:
    cdef WaveformParameters parameters
    cdef double delay
    cdef double complex[:, :, ::1] ratios
    # By detector and pair, the inner products (+|+), (+|x) + (x|+) and (x|x).
    cdef double complex[MAX_DETECTORS][MAX_PAIRS][3] products
    cdef long long[:, ::1] cached_indices
    cdef double complex[:, :, ::1] cached_outputs


@cython.final
cdef class SurrogateLikelihood:
    cdef object waveform
    cdef DetectorNetwork network
    cdef CubicInterpolator grid_to_bins, nodes_to_grid
    cdef Py_ssize_t harmonic_count
    cdef const long long[::1] orders
    cdef double fiducial_time, sample_interval
    cdef const double[::1] nodes, snr_fractions, grid
    cdef const double complex[:, ::1] fiducial_waveforms, inverse_fiducials
    cdef double complex[:, :, ::1] summary_data
    cdef double complex[:, :, :, ::1] banded_weights, cached_summaries
    cdef long long[:, ::1] cached_indices
    cdef double complex[::1] bin_buffer, grid_buffer

    cdef HarmonicTemplate allocate_template(self)
    cdef int compute_template(
        self, HarmonicTemplate template, const WaveformParameters* parameters
    ) except -1
    cdef void compute_products(self, HarmonicTemplate template, Py_ssize_t detector) noexcept
    cdef void interpolate_outputs(
        self,
        HarmonicTemplate template,
        Py_ssize_t detector,
        double arrival_time,
        double complex* out,
    ) noexcept
    cdef const double complex* get_outputs(
        self, HarmonicTemplate template, Py_ssize_t detector, long long sample_index
    ) noexcept
    cdef void cache_shifted_summary(self, Py_ssize_t detector, long long sample_index) noexcept
