"""Moves of the sky position, orientation, time, phase and distance, with no waveform call.

Phase and distance form one complex amplitude K, proportional to exp(2 i phase) / distance. Its
prior density in the complex plane is proportional to |K|^-5 times the distance's weight.
"""

cimport cython
from libc.math cimport M_PI, atan2, exp, fabs, log, sqrt

from chirpsieve_kernels.binary.angles cimport compute_phasor, wrap_angle
from chirpsieve_kernels.binary.filter_series cimport FilterSeries
from chirpsieve_kernels.binary.likelihood cimport BinaryLikelihood
from chirpsieve_kernels.binary.network cimport (
    DetectorNetwork,
    DetectorResponse,
    Vector,
    compute_direction,
)
from chirpsieve_kernels.binary.prior cimport BinaryPrior
from chirpsieve_kernels.binary.sky_moves cimport FIRST_OWN_MOVE, ORIENTATION, RING, SkyMoveSampler
from chirpsieve_kernels.binary.source cimport MAX_DETECTORS, SourceParameters, abs_squared
from chirpsieve_kernels.metropolis cimport Sampler

from chirpsieve_kernels.binary.sky_moves import SKY_MOVE_NAMES

MOVE_NAMES = ("orientation", *SKY_MOVE_NAMES, "time", "amplitude", "distance")

cdef enum:
    TIME = FIRST_OWN_MOVE
    AMPLITUDE
    DISTANCE


cdef struct ExtrinsicState:
    Vector sky
    double cos_iota
    double psi
    double time
    double complex amplitude
    double log_distance_weight
    DetectorResponse response
    double complex[MAX_DETECTORS] filter_outputs
    # ln L = Re(conj(K) overlap) - |K|^2 squared_norm / 2
    double complex overlap
    double squared_norm


cdef inline double compute_log_likelihood(const ExtrinsicState* state) noexcept:
    return (
        (state.amplitude.conjugate() * state.overlap).real
        - abs_squared(state.amplitude) * state.squared_norm / 2
    )


@cython.final
cdef class ExtrinsicSampler(SkyMoveSampler):
    """Samples the extrinsic parameters of an aligned-spin binary.

    Args:
        likelihood: Holds the binary, which `run` updates. Its data must already be set.
        prior: The binary's prior.
        reference_detector: The index of the detector in which angle moves keep the signal fixed.
        baseline: The unit vector about which the ring move rotates the sky position.
        plane_normal: The unit normal of the plane in which the mirror move reflects it.
        mean_frequency: The signal's mean frequency (Hz).
        sample_interval: The interval (s) at which the matched filter's output is sampled.
    """

    cdef BinaryLikelihood likelihood
    cdef BinaryPrior prior
    cdef DetectorNetwork network
    cdef FilterSeries filter_series
    cdef Py_ssize_t reference_detector
    cdef double mean_frequency
    cdef ExtrinsicState current, proposed

    def __init__(
        self,
        BinaryLikelihood likelihood,
        BinaryPrior prior,
        Py_ssize_t reference_detector,
        baseline,
        plane_normal,
        double mean_frequency,
        double sample_interval,
    ):
        SkyMoveSampler.__init__(self, baseline, plane_normal)
        self.likelihood, self.prior, self.network = likelihood, prior, likelihood.network
        self.reference_detector, self.mean_frequency = reference_detector, mean_frequency
        self.filter_series = FilterSeries(likelihood, sample_interval)
        cdef SourceParameters* source = &likelihood.source
        self.proposed.sky = compute_direction(source.longitude, source.sin_dec)
        self.proposed.cos_iota, self.proposed.psi = source.cos_iota, source.psi
        self.proposed.time, self.proposed.amplitude = source.time, likelihood.compute_amplitude()
        self.network.compute_response(
            self.proposed.sky, source.cos_iota, source.psi, &self.proposed.response
        )
        self.compute_inner_products(True)
        self.update_distance_weight()
        self.current = self.proposed

    def get_log_likelihood_ratio(self):
        """Return ln L with the binary minus ln L without it, from the interpolated filter."""
        return compute_log_likelihood(&self.current)

    def run(self, rng, beta, step_count, move_weights):
        """Run as `Sampler.run` does, then write the final parameters to the likelihood."""
        acceptance_counts = Sampler.run(self, rng, beta, step_count, move_weights)
        cdef SourceParameters* source = &self.likelihood.source
        cdef ExtrinsicState* state = &self.current
        cdef double angle = atan2(state.amplitude.imag, state.amplitude.real)
        angle -= self.likelihood.filter.template.phase
        # The dominant mode is invariant under a phase shift of pi.
        source.phase = wrap_angle(angle / 2, M_PI) + M_PI * self.rng.draw_integer(2)
        source.distance = min(
            max(self.compute_distance(state), self.prior.lower_bounds.distance),
            self.prior.upper_bounds.distance,
        )
        source.cos_iota, source.psi, source.time = state.cos_iota, state.psi, state.time
        source.longitude = wrap_angle(atan2(state.sky.y, state.sky.x), 2 * M_PI)
        source.sin_dec = state.sky.z
        return acceptance_counts

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        self.proposed = self.current
        if move == TIME:
            return self.move_time()
        if move == AMPLITUDE:
            return self.redraw_amplitude()
        if move == DISTANCE:
            return self.move_distance()
        if move == ORIENTATION:
            self.propose_orientation(self.rng.draw_standard_uniform() < 0.3)
        else:
            self.propose_sky_move(
                move,
                move == RING and self.rng.draw_standard_uniform() < 0.5,
                &self.proposed.sky,
                &self.proposed.psi,
                &self.proposed.cos_iota,
            )
        return self.complete_angle_move(move != ORIENTATION)

    cdef void propose_orientation(self, bint is_global) noexcept:
        cdef double step_size
        if is_global:
            self.proposed.cos_iota = self.rng.draw_uniform(-1, 1)
            self.proposed.psi = self.rng.draw_uniform(0, M_PI)
            return
        step_size = self.rng.draw_log_uniform(0.03, 1)
        self.proposed.cos_iota += step_size * self.rng.draw_normal()
        # Adding pi / 2 to psi only changes the signal's sign, which the amplitude absorbs.
        self.proposed.psi += (
            step_size * self.rng.draw_normal() + M_PI / 2 * self.rng.draw_integer(2)
        )
        self.proposed.psi = wrap_angle(self.proposed.psi, M_PI)

    cdef bint complete_angle_move(self, bint sky_changed) noexcept:
        """Adjust K and the time to preserve the reference detector's signal; accept or reject."""
        cdef ExtrinsicState* proposed = &self.proposed
        cdef Py_ssize_t reference = self.reference_detector
        if fabs(proposed.cos_iota) > 1:
            return False
        self.network.compute_response(
            proposed.sky, proposed.cos_iota, proposed.psi, &proposed.response
        )
        cdef double complex gain = proposed.response.gain[reference]
        cdef double complex target = self.current.amplitude * self.current.response.gain[reference]
        proposed.amplitude = target * gain.conjugate() * (1 / abs_squared(gain))
        if self.prior.draw_fixed_distance_flag(self.rng):
            proposed.amplitude = proposed.amplitude * exp(-self.compute_log_amplitude_ratio())
        proposed.time += self.current.response.delay[reference] - proposed.response.delay[reference]
        if not self.is_proposal_in_bounds():
            return False
        self.compute_inner_products(sky_changed)
        # Rescaling K has the Jacobian |K'/K|^2.
        return self.evaluate_proposal(-3 * self.compute_log_amplitude_ratio())

    cdef bint move_time(self) noexcept:
        cdef double prior_width = self.prior.upper_bounds.time - self.prior.lower_bounds.time
        cdef double step = self.rng.draw_log_uniform(0.05, 3) / (2 * M_PI * self.mean_frequency)
        if self.rng.draw_standard_uniform() < 0.05:
            step = prior_width / 3
        step *= self.rng.draw_normal()
        self.proposed.time += step
        self.proposed.amplitude = self.current.amplitude * compute_phasor(
            2 * M_PI * self.mean_frequency * step
        )
        if not self.is_proposal_in_bounds():
            return False
        self.compute_inner_products(True)
        return self.evaluate_proposal(0)

    cdef bint redraw_amplitude(self) noexcept:
        """Draw K from the likelihood, which is Gaussian in K, so only the prior ratio remains."""
        if not self.beta * self.current.squared_norm > 0:
            return False
        cdef double complex noise
        noise.real = self.rng.draw_normal()
        noise.imag = self.rng.draw_normal()
        self.proposed.amplitude = self.current.overlap * (1 / self.current.squared_norm) + noise * (
            1 / sqrt(self.beta * self.current.squared_norm)
        )
        return self.is_proposal_in_bounds() and self.accept_or_reject(
            -5 * self.compute_log_amplitude_ratio()
        )

    cdef bint move_distance(self) noexcept:
        """Take a random-walk step in ln K, for weak signals, where the prior dominates."""
        cdef double step_size = self.rng.draw_log_uniform(0.03, 1)
        cdef double log_factor = step_size * self.rng.draw_normal()
        cdef double angle = 2 * step_size * self.rng.draw_normal()
        if self.prior.draw_fixed_distance_flag(self.rng):
            log_factor = 0
        self.proposed.amplitude = self.current.amplitude * compute_phasor(angle) * exp(log_factor)
        return self.is_proposal_in_bounds() and self.evaluate_proposal(-3 * log_factor)

    cdef double compute_distance(self, const ExtrinsicState* state) noexcept:
        return self.likelihood.filter.template.norm / sqrt(abs_squared(state.amplitude))

    cdef bint is_proposal_in_bounds(self) noexcept:
        return self.prior.contains(self.compute_distance(&self.proposed), self.proposed.time)

    cdef void update_distance_weight(self) noexcept:
        if not self.prior.is_euclidean:
            self.proposed.log_distance_weight = self.prior.compute_log_distance_weight(
                self.compute_distance(&self.proposed)
            )

    cdef double compute_log_amplitude_ratio(self) noexcept:
        """Return ln |K'/K|, of the proposed amplitude over the current one."""
        return log(abs_squared(self.proposed.amplitude) / abs_squared(self.current.amplitude)) / 2

    cdef void compute_inner_products(self, bint times_changed) noexcept:
        """Update the proposal's overlap and norm, and its filter outputs if `times_changed`."""
        cdef ExtrinsicState* proposed = &self.proposed
        cdef double lag = proposed.time + self.likelihood.filter.template.delay
        cdef Py_ssize_t d
        lag -= self.likelihood.fiducial_time
        proposed.overlap, proposed.squared_norm = 0, 0
        for d in range(self.network.detector_count):
            if times_changed:
                proposed.filter_outputs[d] = self.filter_series.interpolate_output(
                    d, lag + proposed.response.delay[d]
                )
            proposed.overlap = (
                proposed.overlap
                + proposed.response.gain[d].conjugate() * proposed.filter_outputs[d]
            )
            proposed.squared_norm += (
                abs_squared(proposed.response.gain[d]) * self.likelihood.filter.squared_norms[d]
            )

    cdef bint evaluate_proposal(self, double log_odds) noexcept:
        """Accept or reject, given `log_odds`: ln of the Euclidean prior ratio and the Jacobian."""
        return self.accept_or_reject(
            log_odds
            + self.beta
            * (compute_log_likelihood(&self.proposed) - compute_log_likelihood(&self.current))
        )

    cdef bint accept_or_reject(self, double log_ratio) noexcept:
        """Accept or reject, given `log_ratio` under a Euclidean distance prior."""
        self.update_distance_weight()
        log_ratio += self.proposed.log_distance_weight - self.current.log_distance_weight
        if not self.rng.accept_or_reject(log_ratio):
            return False
        self.current = self.proposed
        return True
