"""The signal model's birth proposal, and starts in which some wavelets are coherent."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import override

import numpy as np
from numpy.random import Generator

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import Inputs
from chirpsieve.data.segment import Segment
from chirpsieve.models.coherent.model import SignalModel, merge_detectors
from chirpsieve.models.coherent.moves import SKY_MOVE_WEIGHTS, SignalMove
from chirpsieve.models.coherent.state import SignalPrior, SignalState
from chirpsieve.models.glitch.coherent_power import find_coherent_power
from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.glitch.state import GlitchState
from chirpsieve.models.initializer import Initializer, StartContext, StartStage
from chirpsieve.models.revision import Revision, RevisionContext
from chirpsieve.models.wavelets.coherence import find_coherent_transients
from chirpsieve.models.wavelets.fitter import create_fitters
from chirpsieve.models.wavelets.prior import NO_WAVELETS, get_time_range
from chirpsieve.models.wavelets.sampling import WAVELET_MOVE_WEIGHTS, compute_wavelet_strain
from chirpsieve.models.wavelets.tiling import Tiling
from chirpsieve.moves.annealing import Optimum, anneal, create_schedule
from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# Wavelets in this range, in seconds after the trigger, are tried as the signal.
_SIGNAL_TIME_RANGE = (-1.0, 0.3)
_SKY_STEP_COUNT, _WAVELET_STEP_COUNT = 1500, 300
# With no births, so that the signal absorbs none of another detector's glitch.
_FIXED_COUNT_WEIGHTS = [
    weight * (not name.startswith("jump")) for name, weight in WAVELET_MOVE_WEIGHTS.items()
]


class SignalInitializer(Initializer[SignalPrior, SignalState]):
    """Starts with no signal, and offers each detector's wavelets in turn as the signal."""

    start_stage = StartStage.ADD_ALTERNATIVES

    @override
    def validate_prior(self, config: Config, segment: Segment) -> None:
        get_time_range(config.glitch, segment)

    @override
    def create_prior(
        self, inputs: Inputs, reference_psd: FloatArray, detector_fits: Mapping[str, None]
    ) -> tuple[SignalPrior, SignalState]:
        segment = inputs.segment
        tiling = Tiling(merge_detectors(segment), 0, inputs.config.signal.q_max)
        weights = segment.compute_weights(reference_psd)
        rows = map(tiling.compute_squared_snrs, segment.strain, weights, strict=True)
        squared_snrs = np.array(list(rows))
        total = squared_snrs.sum(axis=0)
        # Power outside the loudest detector is a sign of coherence.
        shared = total - squared_snrs.max(axis=0)
        births = tiling.compute_birth_weights(total) + tiling.compute_birth_weights(2 * shared)
        return SignalPrior(tiling.rows, births), SignalState(NO_WAVELETS, np.zeros(4))

    @override
    def propose_starts(
        self, context: StartContext, starts: Iterable[Parameters]
    ) -> list[Parameters]:
        starts = list(starts)
        return [*starts, *_propose_coherent_starts(context, starts[0])]

    @override
    def propose_revisions(self, context: RevisionContext) -> Iterator[Revision]:
        models, segment = context.config.models, context.posterior.segment
        # Before sampling, the wavelets hold the binary too.
        if context.samples is None or SignalModel.name in models or GlitchModel.name not in models:
            return
        # More than the draws of one of two ladders, which may have started in a wrong mode.
        if found := find_coherent_power(context.posterior, context.draws, min_fraction=0.6):
            loudest = max(found, key=lambda transient: transient.snr)
            yield Revision(
                f"power of SNR {loudest.snr:.1f} at GPS {segment.start + loudest.end:.2f} is "
                "coherent between detectors",
                {"models": [*models, SignalModel.name]},
            )


def _propose_coherent_starts(context: StartContext, start: Parameters) -> Iterator[Parameters]:
    """For each detector that has candidate wavelets, `start` with those as the signal."""
    move, segment, rng = context.get_move(SignalMove), context.posterior.segment, context.rng
    weights = segment.compute_weights(context.setup.reference_psd)
    strain = context.compute_residual(start, keep=GlitchModel.name)
    fitters = create_fitters(context.config.glitch, segment, context.setup.reference_psd)
    glitch: GlitchState | None = start.get(GlitchModel.name)
    fits = [
        glitch.wavelets[name] if glitch else fitter.fit_wavelets(row, rng)
        for (name, fitter), row in zip(fitters.items(), strain, strict=True)
    ]
    # The loudest coherent transient, wherever it is, or else what lies near the trigger.
    span = tuple(np.add(_SIGNAL_TIME_RANGE, segment.trigger_offset))
    if transients := find_coherent_transients(segment, strain, weights, fits):
        loudest = max(transients, key=lambda transient: transient.snr)
        span = loudest.start, loudest.end
    is_inside = [(rows[:, 0] > span[0]) & (rows[:, 0] < span[1]) for rows in fits]
    near = [rows[mask] for rows, mask in zip(fits, is_inside, strict=True)]
    far = [rows[~mask] for rows, mask in zip(fits, is_inside, strict=True)]
    near_strain = strain - [compute_wavelet_strain(rows, segment) for rows in far]
    for index, wavelets in enumerate(near):
        if not len(wavelets):
            continue
        signal = _convert_to_signal(move, index, wavelets, near_strain, weights, rng)
        proposed = {**start, SignalModel.name: signal}
        if glitch:
            residual = strain - move.model.compute_strain(signal)
            refitted = {
                name: fitter.fit_wavelets(row, rng, kept)
                for (name, fitter), row, kept in zip(fitters.items(), residual, far, strict=True)
            }
            proposed[GlitchModel.name] = GlitchState(refitted)
        yield proposed


def _convert_to_signal(
    move: SignalMove,
    detector: int,
    wavelets: FloatArray,
    strain: ComplexArray,
    weights: FloatArray,
    rng: Generator,
) -> SignalState:
    """The `wavelets` of one `detector`, from the direction that best fits the others' `strain`."""
    model = move.model
    waveform = compute_wavelet_strain(wavelets, model.segment)
    squared_snr = np.sum(weights[detector] * np.abs(waveform) ** 2)
    annealer = _SkyAnnealer(move, detector, wavelets, strain, weights, rng)
    angles = anneal(annealer, np.zeros(4), create_schedule(10 / squared_snr, 8)).state
    gains, delays = model.sky_sampler.compute_response(angles)
    wavelets = wavelets - [delays[detector], 0, 0, 0, np.angle(gains[detector])]
    wavelets[:, 3] /= abs(gains[detector])
    in_prior = [model.wavelet_prior.contains(*row[:3]) for row in wavelets]
    wavelets = wavelets[in_prior][: model.wavelet_prior.max_count]
    move.load_wavelets(SignalState(wavelets, angles), strain, weights)
    move.wavelet_sampler.run(rng, 1.0, _WAVELET_STEP_COUNT, _FIXED_COUNT_WEIGHTS)
    return SignalState(move.wavelet_set.get_rows(), angles)


@dataclass
class _SkyAnnealer:
    """Samples the angles from which the network sees the `wavelets` fitted in one `detector`."""

    move: SignalMove
    detector: int
    wavelets: FloatArray
    strain: ComplexArray
    weights: FloatArray
    rng: Generator

    def load_state(self, state: FloatArray) -> None:
        model, detector = self.move.model, self.detector
        ranking = [detector, *(index for index in model.ranking if index != detector)]
        # With all the sensitivity, this detector's gain is 1, so its own fit does not change.
        self._sampler = model.create_sky_sampler(np.eye(len(ranking))[detector], ranking)
        signal = SignalState(self.wavelets, state)
        self.move.load_sky(self._sampler, signal, self.strain, self.weights)

    def run_stage(self, beta: float) -> None:
        self._sampler.run(self.rng, beta, _SKY_STEP_COUNT, list(SKY_MOVE_WEIGHTS.values()))

    def evaluate_optimum(self) -> Optimum[FloatArray]:
        return Optimum(self._sampler.get_log_likelihood_ratio(), self._sampler.get_angles())
