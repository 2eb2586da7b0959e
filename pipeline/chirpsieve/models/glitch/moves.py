"""Reversible-jump MCMC over each detector's wavelets."""

from typing import override

import numpy as np

from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.glitch.state import GlitchState, GlitchTuning
from chirpsieve.models.wavelets.sampling import WAVELET_MOVE_WEIGHTS, estimate_step_cost
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import ConditionalState, Move, Parameters, Traces
from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.wavelets.proposals import BirthMap
from chirpsieve_kernels.wavelets.sampler import WaveletSampler
from chirpsieve_kernels.wavelets.wavelet_set import WaveletSet


class GlitchMove(Move[GlitchTuning]):
    """Births, deaths and updates of the wavelets of `model`, one detector after another."""

    name = GlitchModel.name
    updates = (GlitchModel.name,)
    tuning_type = GlitchTuning

    def __init__(self, model: GlitchModel) -> None:
        self.model, segment = model, model.segment
        self.proposal_groups = {f"glitch/{x}": WAVELET_MOVE_WEIGHTS for x in segment.detectors}
        self.wavelet_sets = [WaveletSet(prior) for prior in model.wavelet_priors]
        self.samplers = []
        for name, wavelet_set in zip(segment.detectors, self.wavelet_sets, strict=True):
            births = model.prior.births[name]
            birth_map = BirthMap(births.tiles, births.cell_weights, segment.duration, births.peaks)
            self.samplers.append(WaveletSampler(wavelet_set, birth_map))

    @override
    def apply(self, state: ConditionalState, context: MoveContext) -> Parameters:
        self._load_state(state)
        step_counts = self.get_tuning(context).step_counts
        for group, sampler, step_count in zip(
            self.proposal_groups, self.samplers, step_counts, strict=True
        ):
            context.run_sampler(sampler, group, WAVELET_MOVE_WEIGHTS, step_count)
        wavelets = zip(self.model.segment.detectors, self.wavelet_sets, strict=True)
        return {self.model.name: GlitchState({name: x.get_rows() for name, x in wavelets})}

    @override
    def compute_log_likelihood_ratios(self, state: ConditionalState) -> list[float]:
        self._load_state(state)
        return [sum(x.get_log_likelihood_ratio() for x in self.wavelet_sets)]

    @override
    def adapt(self, traces: Traces, context: MoveContext) -> GlitchTuning:
        return GlitchTuning(self._count_steps(traces[self.model.name].mean(axis=0)).astype(int))

    @override
    def estimate_cost(self, parameters: Parameters) -> float:
        trace = self.model.extract_trace(self.model.get_state(parameters))
        return float(self._count_steps(trace) @ estimate_step_cost(*trace.reshape(2, -1)))

    def _load_state(self, state: ConditionalState) -> None:
        wavelets = self.model.list_wavelets(self.model.get_state(state.parameters))
        residual = state.compute_residual(keep=self.updates)
        for index, wavelet_set in enumerate(self.wavelet_sets):
            wavelet_set.load_state(wavelets[index], residual[index], state.weights[index])

    def _count_steps(self, trace: FloatArray) -> FloatArray:
        """By detector. Loud wavelets take small steps and large sets mix slowly, so both get more.

        The quadratic term is capped, since a large set's steps take most of a scan anyway.
        """
        counts, snrs = trace.reshape(2, -1)
        steps_per_wavelet = 15 + np.minimum(0.8 * snrs / np.sqrt(np.maximum(counts, 1)), 200)
        amortizing_ffts = self.model.segment.bin_count / 40 / estimate_step_cost(counts, snrs)
        return 40 + amortizing_ffts + counts * steps_per_wavelet + np.minimum(6 * counts**2, 1800)
