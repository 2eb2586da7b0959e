"""A move across two models: wavelets pass between the signal and the detectors' glitches."""

from dataclasses import replace
from typing import override

from chirpsieve.models.coherent.model import SignalModel
from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.glitch.state import GlitchState
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import ConditionalState, Move, Parameters
from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.coherent import transfer
from chirpsieve_kernels.wavelets.wavelet_set import WaveletSet

TRANSFER_MOVE_WEIGHTS = dict.fromkeys(transfer.MOVE_NAMES, 1.0)
_STEPS_PER_WAVELET = 4


class TransferMove(Move[None]):
    """Reassigns wavelets between `signal` and `glitch`, at fixed sky angles."""

    name = "signal/transfers"
    updates = (SignalModel.name, GlitchModel.name)

    def __init__(self, signal: SignalModel, glitch: GlitchModel) -> None:
        self._signal, self._glitch = signal, glitch
        self.proposal_groups = {self.name: TRANSFER_MOVE_WEIGHTS}
        priors = [*signal.detector_priors, signal.wavelet_prior]
        pool = WaveletSet(signal.create_network_prior(sum(prior.max_count for prior in priors)))
        self.sampler = transfer.TransferSampler(pool, priors)

    def load_state(self, state: ConditionalState) -> None:
        """Put the sampler at the wavelets and angles of `state`."""
        angles = self._signal.get_state(state.parameters).angles
        response = self._signal.compute_response(angles)
        self._signal.set_prior_angles(response)
        _, delays = self._signal.sky_sampler.compute_response(angles)
        strain = state.compute_residual(keep=self.updates)
        wavelets = self._list_wavelets(state.parameters)
        self.sampler.load_state(wavelets, strain, state.weights, response, delays)

    @override
    def apply(self, state: ConditionalState, context: MoveContext) -> Parameters:
        # Transfers conserve the total count, so the number of steps may depend on it.
        if not (count := sum(map(len, self._list_wavelets(state.parameters)))):
            return {}
        self.load_state(state)
        step_count = _STEPS_PER_WAVELET * count
        context.run_sampler(self.sampler, self.name, TRANSFER_MOVE_WEIGHTS, step_count)
        *glitches, wavelets = self.sampler.get_wavelets()
        detectors = self._glitch.segment.detectors
        return {
            self._signal.name: replace(self._signal.get_state(state.parameters), wavelets=wavelets),
            self._glitch.name: GlitchState(dict(zip(detectors, glitches, strict=True))),
        }

    @override
    def compute_log_likelihood_ratios(self, state: ConditionalState) -> list[float]:
        self.load_state(state)
        return [self.sampler.get_log_likelihood_ratio()]

    def _list_wavelets(self, parameters: Parameters) -> list[FloatArray]:
        """Each detector's glitch wavelets, then the signal's."""
        glitches = self._glitch.list_wavelets(self._glitch.get_state(parameters))
        return [*glitches, self._signal.get_state(parameters).wavelets]
