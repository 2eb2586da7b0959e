"""A surrogate likelihood for a binary with several harmonics: delayed acceptance's first stage.

Each harmonic's two polarisations are computed at a few frequency nodes, as ratios to that
harmonic's fiducial waveform. The data are summarised on those nodes, so that sky position,
polarisation angle, time, phase, distance and the sign of cos theta_jn need no further waveform
call.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, floor, isfinite

from chirpsieve_kernels.binary.filter_series cimport compute_lagrange_weights
from chirpsieve_kernels.binary.interpolation cimport BANDWIDTH
from chirpsieve_kernels.binary.relative_binning cimport fit_linear_phase
from chirpsieve_kernels.binary.angles cimport compute_phasor
from chirpsieve_kernels.binary.source cimport scale_complex

cdef enum:
    CACHE_SIZE = 256
    EMPTY_SLOT = 2_000_000_000


@cython.final
cdef class HarmonicTemplate:
    """Waveform ratios by harmonic, polarisation and node, with their `delay` (s) divided out."""


@cython.final
cdef class SurrogateLikelihood:
    """Relative binning by harmonic.

    Args:
        waveform: Called with the eleven WaveformParameters, returns (h+, hx) of each harmonic at
            1 Mpc and zero phase, on `nodes`.
        orders: Harmonic a varies as exp(i orders[a] phase). The first is the dominant one.
        nodes: The frequencies (Hz) at which the waveform is computed.
        inverse_fiducials: By harmonic and node, the factors that make the waveform slowly varying.
        snr_fractions: Each node's fraction of the squared SNR.
        grid: Frequencies (Hz) that are dense enough for time shifts.
        grid_to_bins: Interpolates from `grid` to the frequency bins.
        fiducial_waveforms: By harmonic and bin, the windowed waveforms that multiply the ratios.
        fiducial_time: Their merger time, in seconds from the segment's start.
        sample_interval: The interval (s) at which the matched filter's output is sampled.
        network: The detectors.
    """

    def __init__(
        self,
        waveform,
        orders,
        nodes,
        inverse_fiducials,
        snr_fractions,
        grid,
        CubicInterpolator grid_to_bins,
        fiducial_waveforms,
        double fiducial_time,
        double sample_interval,
        DetectorNetwork network,
    ):
        if len(orders) > MAX_HARMONICS:
            raise ValueError(f"too many harmonics: {len(orders)}, above {MAX_HARMONICS}")
        self.waveform, self.orders, self.harmonic_count = waveform, orders, len(orders)
        self.nodes, self.snr_fractions, self.grid = nodes, snr_fractions, grid
        self.grid_to_bins, self.nodes_to_grid = grid_to_bins, CubicInterpolator(nodes, grid)
        self.inverse_fiducials = inverse_fiducials
        self.fiducial_waveforms, self.fiducial_time = fiducial_waveforms, fiducial_time
        self.sample_interval, self.network = sample_interval, network
        self.summary_data = np.zeros(
            (network.detector_count, self.harmonic_count, len(grid)), dtype=complex
        )
        self.banded_weights = np.zeros(
            (network.detector_count, MAX_PAIRS, len(nodes), BANDWIDTH), dtype=complex
        )
        self.cached_summaries = np.empty(
            (network.detector_count, CACHE_SIZE, self.harmonic_count, len(nodes)), dtype=complex
        )
        self.cached_indices = np.full(
            (network.detector_count, CACHE_SIZE), EMPTY_SLOT, dtype=np.longlong
        )
        self.bin_buffer = np.empty(fiducial_waveforms.shape[1], dtype=complex)
        self.grid_buffer = np.empty(len(grid), dtype=complex)

    def set_data(self, const double complex[:, ::1] strain, const double[:, ::1] weights):
        """Compute the summary data from `strain` and `weights`, each by detector and bin.

        This invalidates all templates computed earlier.
        """
        cdef const double complex[:, ::1] h0 = self.fiducial_waveforms
        cdef double complex* terms = &self.bin_buffer[0]
        cdef Py_ssize_t bin_count = h0.shape[1], d, a, b, k, pair
        if not (
            strain.shape[0] == weights.shape[0] == self.network.detector_count
            and strain.shape[1] == weights.shape[1] == bin_count
        ):
            raise ValueError("strain and weights must have shape (detector count, bin count)")
        self.cached_indices[:, :] = EMPTY_SLOT
        for d in range(self.network.detector_count):
            pair = 0
            for a in range(self.harmonic_count):
                for k in range(bin_count):
                    terms[k] = scale_complex(weights[d, k], strain[d, k] * h0[a, k].conjugate())
                self.grid_to_bins.apply_transpose(terms, &self.summary_data[d, a, 0])
                for b in range(a + 1):
                    for k in range(bin_count):
                        terms[k] = scale_complex(weights[d, k], h0[a, k] * h0[b, k].conjugate())
                    self.grid_to_bins.apply_transpose(terms, &self.grid_buffer[0])
                    self.nodes_to_grid.compute_banded_matrix(
                        &self.grid_buffer[0], &self.banded_weights[d, pair, 0, 0]
                    )
                    pair += 1

    cdef HarmonicTemplate allocate_template(self):
        cdef HarmonicTemplate template = HarmonicTemplate()
        template.ratios = np.zeros((self.harmonic_count, 2, self.nodes.shape[0]), dtype=complex)
        template.cached_indices = np.full(
            (self.network.detector_count, CACHE_SIZE), EMPTY_SLOT, dtype=np.longlong
        )
        template.cached_outputs = np.empty(
            (self.network.detector_count, CACHE_SIZE, 2 * self.harmonic_count), dtype=complex
        )
        return template

    cdef int compute_template(
        self, HarmonicTemplate template, const WaveformParameters* parameters
    ) except -1:
        """Compute `template` for `parameters`, and return whether the waveform is finite."""
        cdef const double* x = <const double*>parameters
        cdef const double complex[:, :, ::1] h = self.waveform(
            x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10]
        )
        cdef Py_ssize_t node_count = self.nodes.shape[0], a, d, n
        cdef double complex time_shift, factor
        if h.shape[0] != self.harmonic_count or h.shape[1] != 2 or h.shape[2] != node_count:
            raise ValueError("waveform must return shape (harmonic count, 2, node count)")
        # With cos theta_jn >= 0, this circular polarisation holds most of the signal.
        for n in range(node_count):
            self.bin_buffer[n] = (h[0, 0, n] + 1j * h[0, 1, n]) * self.inverse_fiducials[0, n]
        template.parameters = parameters[0]
        template.delay = fit_linear_phase(
            &self.bin_buffer[0], self.nodes, self.snr_fractions
        ).slope / (-2 * M_PI)
        if not isfinite(template.delay):
            return False
        for n in range(node_count):
            time_shift = compute_phasor(2 * M_PI * self.nodes[n] * template.delay)
            for a in range(self.harmonic_count):
                factor = self.inverse_fiducials[a, n] * time_shift
                template.ratios[a, 0, n] = h[a, 0, n] * factor
                template.ratios[a, 1, n] = h[a, 1, n] * factor
        for d in range(self.network.detector_count):
            self.compute_products(template, d)
            for n in range(CACHE_SIZE):
                template.cached_indices[d, n] = EMPTY_SLOT
        return isfinite(template.products[0][0][0].real)

    cdef void compute_products(self, HarmonicTemplate template, Py_ssize_t detector) noexcept:
        cdef Py_ssize_t node_count = self.nodes.shape[0], pair = 0, a, b, n, j
        cdef double complex plus, cross, weight, other_plus, other_cross
        cdef double complex plus_plus, plus_cross, cross_cross
        for a in range(self.harmonic_count):
            for b in range(a + 1):
                plus_plus = plus_cross = cross_cross = 0
                for n in range(node_count):
                    plus = cross = 0
                    for j in range(
                        max(n - BANDWIDTH // 2, 0), min(n + BANDWIDTH // 2 + 1, node_count)
                    ):
                        weight = self.banded_weights[detector, pair, n, j - n + BANDWIDTH // 2]
                        plus = plus + weight * template.ratios[a, 0, j]
                        cross = cross + weight * template.ratios[a, 1, j]
                    other_plus = template.ratios[b, 0, n].conjugate()
                    other_cross = template.ratios[b, 1, n].conjugate()
                    plus_plus = plus_plus + plus * other_plus
                    plus_cross = plus_cross + plus * other_cross + cross * other_plus
                    cross_cross = cross_cross + cross * other_cross
                template.products[detector][pair][0] = plus_plus
                template.products[detector][pair][1] = plus_cross
                template.products[detector][pair][2] = cross_cross
                pair += 1

    cdef void interpolate_outputs(
        self,
        HarmonicTemplate template,
        Py_ssize_t detector,
        double arrival_time,
        double complex* out,
    ) noexcept:
        """Write the filter outputs at `arrival_time` (s) to `out`, by harmonic and polarisation."""
        cdef double fractional_index = (
            arrival_time + template.delay - self.fiducial_time
        ) / self.sample_interval
        cdef double lower_index = floor(fractional_index)
        cdef double[6] weights
        cdef const double complex* values
        cdef Py_ssize_t i, k
        compute_lagrange_weights(fractional_index - lower_index, weights)
        for k in range(2 * self.harmonic_count):
            out[k] = 0
        for i in range(6):
            values = self.get_outputs(template, detector, <long long>lower_index - 2 + i)
            for k in range(2 * self.harmonic_count):
                out[k] = out[k] + scale_complex(weights[i], values[k])

    cdef const double complex* get_outputs(
        self, HarmonicTemplate template, Py_ssize_t detector, long long sample_index
    ) noexcept:
        """Return the filter outputs at `sample_index`, computing them on a cache miss."""
        cdef Py_ssize_t slot = sample_index & (CACHE_SIZE - 1), a, n
        cdef double complex* values = &template.cached_outputs[detector, slot, 0]
        cdef double complex plus, cross, entry
        if template.cached_indices[detector, slot] == sample_index:
            return values
        template.cached_indices[detector, slot] = sample_index
        if self.cached_indices[detector, slot] != sample_index:
            self.cache_shifted_summary(detector, sample_index)
        for a in range(self.harmonic_count):
            plus = cross = 0
            for n in range(self.nodes.shape[0]):
                entry = self.cached_summaries[detector, slot, a, n]
                plus = plus + entry * template.ratios[a, 0, n].conjugate()
                cross = cross + entry * template.ratios[a, 1, n].conjugate()
            values[2 * a], values[2 * a + 1] = plus, cross
        return values

    cdef void cache_shifted_summary(self, Py_ssize_t detector, long long sample_index) noexcept:
        """Cache the summary data on the nodes at `sample_index`, which all templates share."""
        cdef Py_ssize_t slot = sample_index & (CACHE_SIZE - 1), a, g
        self.cached_indices[detector, slot] = sample_index
        for g in range(self.grid.shape[0]):
            self.grid_buffer[g] = compute_phasor(
                2 * M_PI * self.grid[g] * sample_index * self.sample_interval
            )
        for a in range(self.harmonic_count):
            for g in range(self.grid.shape[0]):
                self.bin_buffer[g] = self.summary_data[detector, a, g] * self.grid_buffer[g]
            self.nodes_to_grid.apply_transpose(
                &self.bin_buffer[0], &self.cached_summaries[detector, slot, a, 0]
            )
