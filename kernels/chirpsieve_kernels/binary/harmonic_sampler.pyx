"""All moves of a binary with precessing spins or higher harmonics, under its surrogate likelihood.

After a proposal, time, phase and distance are adjusted to preserve the arrival time in the
reference detector, and the dominant harmonic's network SNR and phase relative to the data. Only the
rescaling of the distance has a Jacobian.
"""

cimport cython
from libc.math cimport M_PI, atan2, exp, log, sqrt

from chirpsieve_kernels.binary.angles cimport compute_phasor, wrap_angle
from chirpsieve_kernels.binary.coordinates cimport (
    PrecessingParameters,
    WaveformParameters,
    get_waveform_parameters,
    pack_parameters,
    set_waveform_parameters,
    unpack_parameters,
)
from chirpsieve_kernels.binary.network cimport AntennaPatterns, Vector, compute_direction
from chirpsieve_kernels.binary.prior cimport BinaryPrior
from chirpsieve_kernels.binary.sky_moves cimport FIRST_OWN_MOVE, ORIENTATION, RING, SkyMoveSampler
from chirpsieve_kernels.binary.source cimport MAX_DETECTORS, scale_complex
from chirpsieve_kernels.binary.surrogate cimport (
    MAX_HARMONICS,
    MAX_OUTPUTS,
    MAX_PAIRS,
    HarmonicTemplate,
    SurrogateLikelihood,
)
from chirpsieve_kernels.binary.waveform_proposals cimport WaveformProposals

from chirpsieve_kernels.binary import waveform_proposals
from chirpsieve_kernels.binary.sky_moves import SKY_MOVE_NAMES

WAVEFORM_MOVE_NAMES = (*waveform_proposals.MOVE_NAMES, "edge_on")
MOVE_NAMES = ("polarisation", *SKY_MOVE_NAMES, "time", "amplitude", *WAVEFORM_MOVE_NAMES)
cdef Py_ssize_t EDGE_ON = MOVE_NAMES.index("edge_on")
# Further from edge-on, a reflection of the inclination alone is almost never accepted.
cdef double MAX_EDGE_ON_COSINE = 0.3

cdef enum:
    TIME = FIRST_OWN_MOVE
    AMPLITUDE
    FIRST_WAVEFORM_MOVE


cdef struct ExtrinsicState:
    Vector sky
    double inclination_sign  # the sign of cos theta_jn
    double psi
    double time
    double phase
    double distance
    double log_likelihood
    AntennaPatterns patterns
    double complex[MAX_DETECTORS][MAX_OUTPUTS] filter_outputs
    # Summed over detectors, at 1 Mpc and zero phase: (d|h) by harmonic, and (h|h) by pair.
    double complex[MAX_HARMONICS] overlaps
    double complex[MAX_PAIRS] products


cdef inline double compute_phase_difference(double complex new, double complex old) noexcept:
    """Return arg(`new` / `old`). It is antisymmetric, so a move that adds it is reversible."""
    cdef double complex ratio = new * old.conjugate()
    return atan2(ratio.imag, ratio.real)


@cython.final
cdef class HarmonicSampler(SkyMoveSampler):
    """Samples all parameters of a binary with several harmonics.

    Args:
        surrogate: The likelihood. Its data must be set before `load_state`.
        proposals: The proposals for the parameters that need a waveform call.
        reference_detector: The index of the detector with the highest SNR.
        baseline: The unit vector about which the ring move rotates the sky position.
        plane_normal: The unit normal of the plane in which the mirror move reflects it.
        mean_frequency: The signal's mean frequency (Hz).
    """

    cdef SurrogateLikelihood surrogate
    cdef WaveformProposals proposals
    cdef BinaryPrior prior
    cdef HarmonicTemplate template, proposed_template
    cdef Py_ssize_t reference_detector
    cdef double mean_frequency
    cdef ExtrinsicState current, proposed

    def __init__(
        self,
        SurrogateLikelihood surrogate,
        WaveformProposals proposals,
        Py_ssize_t reference_detector,
        baseline,
        plane_normal,
        double mean_frequency,
    ):
        SkyMoveSampler.__init__(self, baseline, plane_normal)
        self.surrogate, self.proposals, self.prior = surrogate, proposals, proposals.prior
        self.template = surrogate.allocate_template()
        self.proposed_template = surrogate.allocate_template()
        self.reference_detector, self.mean_frequency = reference_detector, mean_frequency

    def load_state(self, row):
        """Load a `row` of PrecessingParameters, and return whether its waveform is finite."""
        cdef PrecessingParameters binary = unpack_parameters(row)
        cdef WaveformParameters parameters = get_waveform_parameters(&binary)
        cdef ExtrinsicState* state = &self.proposed
        if not self.surrogate.compute_template(self.template, &parameters):
            return False
        state.sky = compute_direction(binary.source.longitude, binary.source.sin_dec)
        state.inclination_sign = -1 if binary.source.cos_iota < 0 else 1
        state.psi, state.time = binary.source.psi, binary.source.time
        state.phase, state.distance = binary.source.phase, binary.source.distance
        self.commit_proposal()
        return True

    def get_parameters(self):
        """Return the current state as a row of PrecessingParameters."""
        cdef PrecessingParameters binary
        cdef ExtrinsicState* state = &self.current
        set_waveform_parameters(&binary, &self.template.parameters, state.inclination_sign)
        binary.source.longitude = wrap_angle(atan2(state.sky.y, state.sky.x), 2 * M_PI)
        binary.source.sin_dec, binary.source.psi = state.sky.z, wrap_angle(state.psi, M_PI)
        binary.source.time, binary.source.distance = state.time, state.distance
        binary.source.phase = wrap_angle(state.phase, 2 * M_PI)
        return pack_parameters(binary)

    def get_log_likelihood_ratio(self):
        """Return the surrogate's ln L with the binary minus ln L without it."""
        return self.current.log_likelihood

    cdef int attempt_move(self, Py_ssize_t move) except -1:
        self.proposed = self.current
        if move == EDGE_ON:
            return self.reflect_inclination()
        if move >= FIRST_WAVEFORM_MOVE:
            return self.move_waveform_parameters(move - FIRST_WAVEFORM_MOVE)
        if move == AMPLITUDE:
            return self.move_amplitude()
        if move == TIME:
            self.propose_time()
        elif move == ORIENTATION:
            self.propose_orientation(self.rng.draw_standard_uniform() < 0.4)
        else:
            self.propose_sky_move(
                move,
                move == RING and self.rng.draw_standard_uniform() < 0.5,
                &self.proposed.sky,
                &self.proposed.psi,
                &self.proposed.inclination_sign,
            )
        return self.adjust_proposal(self.template, move != ORIENTATION) and self.evaluate_proposal()

    cdef void propose_orientation(self, bint is_global) noexcept:
        if not is_global:
            self.proposed.psi += self.rng.draw_log_uniform(0.03, 0.5) * self.rng.draw_normal()
            return
        # Only the higher harmonics break the degeneracy under these shifts, and only weakly.
        self.proposed.psi += M_PI / 2 * self.rng.draw_integer(2)
        self.proposed.phase += M_PI * self.rng.draw_integer(2)
        if self.rng.draw_standard_uniform() < 0.6:
            self.proposed.psi = self.rng.draw_uniform(0, M_PI)
            self.proposed.inclination_sign = 2 * self.rng.draw_integer(2) - 1

    cdef void propose_time(self) noexcept:
        cdef double step_size = (
            self.rng.draw_log_uniform(0.05, 3) / (2 * M_PI * self.mean_frequency)
        )
        if self.rng.draw_standard_uniform() < 0.01:
            step_size = (self.prior.upper_bounds.time - self.prior.lower_bounds.time) / 3
        self.proposed.time += step_size * self.rng.draw_normal()

    cdef bint move_amplitude(self) noexcept:
        """Take a random-walk step in the phase and in ln distance."""
        cdef double step_size = self.rng.draw_log_uniform(0.01, 0.6)
        cdef double log_factor = step_size * self.rng.draw_normal()
        self.proposed.phase += step_size / 2 * self.rng.draw_normal()
        return self.scale_distance(exp(log_factor)) and self.evaluate_proposal()

    cdef int move_waveform_parameters(self, Py_ssize_t move) except -1:
        cdef WaveformParameters parameters = self.template.parameters
        cdef double odds = self.proposals.propose_move(self.rng, move, &parameters)
        if not (odds > 0 and self.surrogate.compute_template(self.proposed_template, &parameters)):
            return False
        # Precession rotates the polarisation ellipse, and this shift of psi compensates.
        self.proposed.psi -= self.current.inclination_sign / 4 * compute_phase_difference(
            self.compute_linear_polarization(self.proposed_template),
            self.compute_linear_polarization(self.template),
        )
        if not self.adjust_proposal(self.proposed_template, True):
            return False
        # Adding pi / 2 to both psi and the phase leaves the dominant harmonic unchanged, so the
        # adjustment cannot determine which multiple suits the other harmonics. The acceptance
        # ratio is marginalised over all four, and then one is drawn.
        cdef double[4] cumulative_weights
        cdef double current_log_sum = self.marginalize_rotations(&self.current, cumulative_weights)
        if not self.accept_or_reject(
            log(odds)
            + self.marginalize_rotations(&self.proposed, cumulative_weights)
            - current_log_sum
        ):
            return False
        cdef double angle = M_PI / 2 * self.rng.draw_categorical(cumulative_weights, 4)
        self.template, self.proposed_template = self.proposed_template, self.template
        self.proposed.psi += angle
        self.proposed.phase += angle
        self.commit_proposal()
        return True

    cdef int reflect_inclination(self) except -1:
        """Propose pi - theta_jn, with every other physical parameter fixed.

        Templates fold theta_jn at pi / 2, and the other moves that negate its cosine also add pi to
        phi_jl. So only this one lets a precessing binary pass through the edge-on orientation.
        """
        cdef WaveformParameters parameters = self.template.parameters
        if parameters.cos_theta > MAX_EDGE_ON_COSINE:
            return False
        parameters.in_plane_spins.phi_jl = wrap_angle(
            parameters.in_plane_spins.phi_jl + M_PI, 2 * M_PI
        )
        if not self.surrogate.compute_template(self.proposed_template, &parameters):
            return False
        self.proposed.inclination_sign = -self.current.inclination_sign
        self.compute_inner_products(self.proposed_template, True)
        if not self.evaluate_proposal():
            return False
        self.template, self.proposed_template = self.proposed_template, self.template
        return True

    cdef void commit_proposal(self) noexcept:
        """Recompute the proposed state from its parameters, and make it the current state."""
        self.surrogate.network.compute_patterns(
            self.proposed.sky, self.proposed.psi, &self.proposed.patterns
        )
        self.compute_inner_products(self.template, True)
        self.proposed.log_likelihood = self.compute_log_likelihood(&self.proposed, 0)
        self.current = self.proposed

    cdef double complex compute_linear_polarization(self, HarmonicTemplate template) noexcept:
        """Return the dominant harmonic's Stokes Q + i U in (h+, hx).

        Its argument is twice the angle of the polarisation ellipse's major axis.
        """
        cdef double complex* products = template.products[self.reference_detector][0]
        return products[0].real - products[2].real + 1j * products[1].real

    cdef bint adjust_proposal(self, HarmonicTemplate template, bint times_changed) noexcept:
        """Adjust the proposed time, phase and distance, and return whether they are in bounds."""
        cdef ExtrinsicState* proposed = &self.proposed
        self.surrogate.network.compute_patterns(proposed.sky, proposed.psi, &proposed.patterns)
        proposed.time += (
            self.current.patterns.delay[self.reference_detector]
            - proposed.patterns.delay[self.reference_detector]
        )
        proposed.time += self.template.delay - template.delay
        if not self.prior.contains(proposed.distance, proposed.time):
            return False
        self.compute_inner_products(template, times_changed)
        proposed.phase += (
            compute_phase_difference(proposed.overlaps[0], self.current.overlaps[0]) / 2
        )
        return self.scale_distance(sqrt(proposed.products[0].real / self.current.products[0].real))

    cdef bint scale_distance(self, double factor) noexcept:
        """Multiply the proposed distance by `factor`, unless this move keeps the distance fixed.

        Returns whether the proposal is in bounds.
        """
        if not self.prior.draw_fixed_distance_flag(self.rng):
            self.proposed.distance *= factor
        return self.prior.contains(self.proposed.distance, self.proposed.time)

    cdef bint evaluate_proposal(self) noexcept:
        """Compute the proposal's likelihood, and make it the current state if it is accepted."""
        self.proposed.log_likelihood = self.compute_log_likelihood(&self.proposed, 0)
        if not self.accept_or_reject(
            self.beta * (self.proposed.log_likelihood - self.current.log_likelihood)
        ):
            return False
        self.current = self.proposed
        return True

    cdef bint accept_or_reject(self, double log_odds) noexcept:
        # The distance prior gives two powers of the distance ratio, and the Jacobian the third.
        log_odds += 3 * log(self.proposed.distance / self.current.distance)
        return self.rng.accept_or_reject(
            log_odds
            + self.prior.compute_log_distance_weight(self.proposed.distance)
            - self.prior.compute_log_distance_weight(self.current.distance)
        )

    cdef double marginalize_rotations(
        self, const ExtrinsicState* state, double* cumulative_weights
    ) noexcept:
        """Return ln of the tempered likelihood of `state`, summed over the four pi / 2 rotations.

        The partial sums are written to `cumulative_weights`.
        """
        cdef Py_ssize_t k
        for k in range(4):
            cumulative_weights[k] = self.beta * self.compute_log_likelihood(state, k)
        cdef double max_log_weight = max(
            cumulative_weights[0],
            cumulative_weights[1],
            cumulative_weights[2],
            cumulative_weights[3],
        ), total = 0
        for k in range(4):
            total += exp(cumulative_weights[k] - max_log_weight)
            cumulative_weights[k] = total
        return max_log_weight + log(total)

    cdef void compute_inner_products(self, HarmonicTemplate template, bint times_changed) noexcept:
        """Update the proposal's overlaps and products; also filter outputs, if `times_changed`."""
        cdef ExtrinsicState* proposed = &self.proposed
        cdef Py_ssize_t harmonic_count = self.surrogate.harmonic_count
        cdef Py_ssize_t pair_count = harmonic_count * (harmonic_count + 1) // 2, d, k
        cdef double plus, cross
        cdef double complex* z
        for k in range(harmonic_count):
            proposed.overlaps[k] = 0
        for k in range(pair_count):
            proposed.products[k] = 0
        for d in range(self.surrogate.network.detector_count):
            plus = proposed.patterns.plus[d]
            cross = proposed.inclination_sign * proposed.patterns.cross[d]
            z = proposed.filter_outputs[d]
            if times_changed:
                self.surrogate.interpolate_outputs(
                    template, d, proposed.time + proposed.patterns.delay[d], z
                )
            for k in range(harmonic_count):
                proposed.overlaps[k] += (
                    scale_complex(plus, z[2 * k]) + scale_complex(cross, z[2 * k + 1])
                )
            for k in range(pair_count):
                z = template.products[d][k]
                proposed.products[k] += (
                    scale_complex(plus * plus, z[0])
                    + scale_complex(plus * cross, z[1])
                    + scale_complex(cross * cross, z[2])
                )

    cdef double compute_log_likelihood(
        self, const ExtrinsicState* state, Py_ssize_t rotation_count
    ) noexcept:
        """Return ln L of `state`, with `rotation_count` times pi / 2 added to psi and the phase."""
        cdef double complex[MAX_HARMONICS] gains
        cdef double complex phasor = compute_phasor(state.phase + M_PI / 2 * rotation_count)
        cdef double total = 0
        cdef Py_ssize_t pair = 0, a, b, _
        for a in range(self.surrogate.harmonic_count):
            gains[a] = (-1 if rotation_count & 1 else 1) / state.distance
            for _ in range(self.surrogate.orders[a]):
                gains[a] = gains[a] * phasor
            total += (gains[a].conjugate() * state.overlaps[a]).real
            for b in range(a + 1):
                total -= (gains[a] * gains[b].conjugate() * state.products[pair]).real * (
                    0.5 if a == b else 1
                )
                pair += 1
        return total
