"""Moves of a coherent signal's sky position, polarisation angle and ellipticity.

Gains and delays are relative to a reference detector, so these moves preserve the signal's arrival
time and phase in that detector, and change no wavelet.
"""

import numpy as np

cimport cython
from libc.math cimport M_PI, atan2, fabs, log, sqrt

from chirpsieve_kernels.binary.angles cimport wrap_angle
from chirpsieve_kernels.binary.network cimport (
    DetectorNetwork,
    DetectorResponse,
    Vector,
    combine_vectors,
    compute_direction,
    cross,
    normalize_vector,
)
from chirpsieve_kernels.binary.sky_moves cimport ORIENTATION, RING, SkyMoveSampler
from chirpsieve_kernels.binary.source cimport MAX_DETECTORS, abs_squared
from chirpsieve_kernels.simd.dispatch cimport loops
from chirpsieve_kernels.simd.table cimport PADDING, ComplexPair
from chirpsieve_kernels.wavelets.prior cimport SnrPrior

from chirpsieve_kernels.binary.sky_moves import SKY_MOVE_NAMES

MOVE_NAMES = ("polarisation", *SKY_MOVE_NAMES)

# In seconds. A rotation about a baseline changes that baseline's delay only by rounding error.
cdef double DELAY_TOLERANCE = 1e-14


cdef struct ExtrinsicState:
    Vector sky
    double psi
    double ellipticity
    DetectorResponse response
    double complex[MAX_DETECTORS] overlaps
    double log_likelihood
    double log_prior


@cython.final
cdef class SkySampler(SkyMoveSampler):
    """Samples the angles (Earth-fixed longitude, sin declination, psi, ellipticity).

    Args:
        network: The detectors.
        prior: The prior on each wavelet's network SNR.
        detector_weights: The weights under which the detectors' squared gains have a mean of one.
        detector_order: The detectors' indices, ranked from the reference detector down.
        frequencies: The bins' frequencies (Hz).
    """

    cdef DetectorNetwork network
    cdef SnrPrior prior
    cdef Py_ssize_t reference_detector, first_bin, bin_count
    cdef const double[::1] detector_weights, frequencies, squared_norms
    cdef const double[:, ::1] squared_snrs
    cdef double[:, :, ::1] products
    cdef ExtrinsicState current, proposed

    def __init__(
        self, DetectorNetwork network, SnrPrior prior, detector_weights, detector_order, frequencies
    ):
        self.network, self.prior = network, prior
        self.detector_weights, self.reference_detector = detector_weights, detector_order[0]
        self.frequencies = np.pad(frequencies, (0, PADDING))
        cdef Vector origin = network.positions[self.reference_detector], in_plane
        self.baseline = normalize_vector(
            combine_vectors(1, network.positions[<Py_ssize_t>detector_order[1]], -1, origin)
        )
        in_plane = cross(self.baseline, origin)
        if network.detector_count > 2:
            in_plane = combine_vectors(
                1, network.positions[<Py_ssize_t>detector_order[2]], -1, origin
            )
        self.plane_normal = normalize_vector(cross(self.baseline, in_plane))

    def compute_response(self, angles):
        """Return each detector's complex gain, and delay (s) from the reference, at `angles`."""
        self.set_proposed_angles(angles)
        detectors = range(self.network.detector_count)
        return (
            np.array([self.proposed.response.gain[d] for d in detectors]),
            np.array([self.proposed.response.delay[d] for d in detectors]),
        )

    def load_state(self, angles, waveform, strain, weights, squared_snrs):
        """Set the current state and the data.

        Args:
            angles: The four angles.
            waveform: The Fourier transform of the wavelets' sum, by bin.
            strain: The data, by detector and bin.
            weights: The likelihood's weights, by detector and bin.
            squared_snrs: By wavelet and detector, at unit gain, under the prior's PSD.
        """
        support = np.flatnonzero(waveform)
        self.first_bin, stop = (
            (support[0], support[support.size - 1] + 1) if support.size else (0, 0)
        )
        self.bin_count = stop - self.first_bin
        products = (weights * strain * waveform.conj())[:, self.first_bin:stop]
        self.products = np.zeros((self.network.detector_count, 2, self.bin_count + PADDING))
        np.asarray(self.products)[:, 0, :self.bin_count] = products.real
        np.asarray(self.products)[:, 1, :self.bin_count] = products.imag
        self.squared_norms = (weights * (waveform.real**2 + waveform.imag**2)).sum(axis=1)
        self.squared_snrs = squared_snrs
        self.set_proposed_angles(angles)
        self.compute_log_densities(True)
        self.current = self.proposed

    def get_angles(self):
        """Return the four current angles."""
        cdef ExtrinsicState* state = &self.current
        longitude = atan2(state.sky.y, state.sky.x)
        return np.array([longitude, state.sky.z, state.psi, state.ellipticity])

    def get_log_likelihood_ratio(self):
        """Return ln L with the signal minus ln L without it."""
        return self.current.log_likelihood

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        cdef ExtrinsicState* proposed = &self.proposed
        cdef bint is_global = self.rng.draw_standard_uniform() < 0.4
        self.proposed = self.current
        if move == ORIENTATION:
            self.propose_orientation(is_global)
        else:
            self.propose_sky_move(
                move, is_global, &proposed.sky, &proposed.psi, &proposed.ellipticity
            )
        if move == RING:
            # Stops rounding error from accumulating in the norm over many rotations.
            proposed.sky = normalize_vector(proposed.sky)
        if fabs(proposed.ellipticity) > 1:
            return False
        self.update_response()
        self.compute_log_densities(False)
        cdef double log_ratio = self.beta * (proposed.log_likelihood - self.current.log_likelihood)
        if not self.rng.accept_or_reject(log_ratio + proposed.log_prior - self.current.log_prior):
            return False
        self.current = self.proposed
        return True

    cdef void propose_orientation(self, bint is_global) noexcept:
        if is_global:
            self.proposed.psi = self.rng.draw_uniform(0, M_PI)
            self.proposed.ellipticity = self.rng.draw_uniform(-1, 1)
            return
        cdef double step_size = self.rng.draw_log_uniform(0.02, 1)
        self.proposed.psi = wrap_angle(self.proposed.psi + step_size * self.rng.draw_normal(), M_PI)
        self.proposed.ellipticity += step_size * self.rng.draw_normal()

    cdef void set_proposed_angles(self, const double[::1] angles) noexcept:
        self.proposed.sky = compute_direction(angles[0], angles[1])
        self.proposed.psi, self.proposed.ellipticity = angles[2], angles[3]
        self.update_response()

    cdef void update_response(self) noexcept:
        """Compute the proposal's normalised gains and delays, relative to the reference."""
        cdef DetectorResponse* response = &self.proposed.response
        cdef double ellipticity = self.proposed.ellipticity, mean_squared_gain = 0
        cdef Py_ssize_t d
        # The inclination at which a binary has this ellipticity.
        cdef double cos_iota = ellipticity / (1 + sqrt(1 - ellipticity * ellipticity))
        self.network.compute_response(self.proposed.sky, cos_iota, self.proposed.psi, response)
        for d in range(self.network.detector_count):
            mean_squared_gain += self.detector_weights[d] * abs_squared(response.gain[d])
        cdef double complex reference_gain = response.gain[self.reference_detector]
        cdef double complex factor = reference_gain.conjugate() * (
            1 / sqrt(abs_squared(reference_gain) * mean_squared_gain)
        )
        cdef double reference_delay = response.delay[self.reference_detector]
        for d in range(self.network.detector_count):
            response.gain[d] = response.gain[d] * factor
            response.delay[d] -= reference_delay

    cdef void compute_log_densities(self, bint recompute_overlaps) noexcept:
        """Compute the proposal's log likelihood and log prior.

        An overlap is reused if its delay is unchanged, unless `recompute_overlaps` is set.
        """
        cdef ExtrinsicState* proposed = &self.proposed
        cdef double squared_snr
        cdef ComplexPair z
        cdef Py_ssize_t d, i
        proposed.log_likelihood = proposed.log_prior = 0
        for d in range(self.network.detector_count):
            if recompute_overlaps or (
                fabs(proposed.response.delay[d] - self.current.response.delay[d]) > DELAY_TOLERANCE
            ):
                z = loops.sum_time_shifted(
                    &self.frequencies[self.first_bin],
                    &self.products[d, 0, 0],
                    &self.products[d, 1, 0],
                    self.bin_count,
                    proposed.response.delay[d],
                )
                proposed.overlaps[d] = z.re + 1j * z.im
            proposed.log_likelihood += (
                proposed.response.gain[d].conjugate() * proposed.overlaps[d]
            ).real
            proposed.log_likelihood -= (
                abs_squared(proposed.response.gain[d]) * self.squared_norms[d] / 2
            )
        # The prior is on network SNRs, which depend on the gains even at fixed amplitudes.
        for i in range(self.squared_snrs.shape[0]):
            squared_snr = 0
            for d in range(self.network.detector_count):
                squared_snr += abs_squared(proposed.response.gain[d]) * self.squared_snrs[i, d]
            proposed.log_prior += (
                self.prior.compute_log_density(sqrt(squared_snr)) + log(squared_snr)
            )
