cimport cython

from chirpsieve_kernels.binary.network cimport DetectorNetwork
from chirpsieve_kernels.binary.relative_binning cimport Template, WaveformRatio
from chirpsieve_kernels.binary.source cimport MAX_DETECTORS, SourceParameters


# Each detector's strain ratio is the template's normalised ratio times gain exp(-2 pi i f lag).
cdef struct Projection:
    double complex[MAX_DETECTORS] gain
    double[MAX_DETECTORS] lag


@cython.final
cdef class MatchedFilter:
    cdef Template template
    cdef double[:, ::1] re, im
    cdef double[MAX_DETECTORS] squared_norms


@cython.final
cdef class BinaryLikelihood:
    cdef WaveformRatio waveform_ratio
    cdef DetectorNetwork network
    cdef double fiducial_time
    cdef const double[:, ::1] data_re, data_im, weights
    cdef SourceParameters source
    cdef MatchedFilter filter

    cdef void update_filter(self, MatchedFilter filter) noexcept
    cdef double complex compute_overlap(
        self, MatchedFilter filter, Py_ssize_t detector, double lag
    ) noexcept
    cdef double complex compute_amplitude(self) noexcept
    cdef Projection compute_projection(self) noexcept
    cdef double compute_log_likelihood(
        self, MatchedFilter filter, const Projection* projection
    ) noexcept
