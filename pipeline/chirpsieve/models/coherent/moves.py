"""MCMC over the signal's sky angles, and reversible-jump MCMC over its wavelets."""

from dataclasses import replace
from typing import override

import numpy as np

from chirpsieve.models.coherent.model import SignalModel
from chirpsieve.models.coherent.state import SignalState, SignalTuning
from chirpsieve.models.wavelets.sampling import (
    NO_PEAKS,
    WAVELET_MOVE_WEIGHTS,
    compute_wavelet_strain,
    estimate_step_cost,
)
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import ConditionalState, Move, Parameters, Traces
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.coherent import sky
from chirpsieve_kernels.wavelets.proposals import BirthMap
from chirpsieve_kernels.wavelets.sampler import WaveletSampler
from chirpsieve_kernels.wavelets.wavelet_set import WaveletSet

SKY_MOVE_WEIGHTS = dict(zip(sky.MOVE_NAMES, (0.3, 0.45, 0.15, 0.1), strict=True))
_SKY_STEP_COUNT = 1000
_WAVELET_GROUP, _SKY_GROUP = "signal/wavelets", "signal/angles"


class SignalMove(Move[SignalTuning]):
    """Updates the angles of `model`, and then its wavelets.

    Methods take `strain` (1/Hz), the data less the other models, and the inner product's `weights`.
    """

    name = SignalModel.name
    updates = (SignalModel.name,)
    tuning_type = SignalTuning

    def __init__(self, model: SignalModel) -> None:
        self.model = model
        self.proposal_groups = {_WAVELET_GROUP: WAVELET_MOVE_WEIGHTS, _SKY_GROUP: SKY_MOVE_WEIGHTS}
        self.wavelet_set = WaveletSet(model.wavelet_prior)
        prior = model.prior
        births = BirthMap(prior.tiles, prior.cell_weights, model.segment.duration, NO_PEAKS)
        self.wavelet_sampler = WaveletSampler(self.wavelet_set, births)

    def load_sky(
        self,
        sampler: sky.SkySampler,
        signal: SignalState,
        strain: ComplexArray,
        weights: FloatArray,
    ) -> None:
        """Put `sampler` at the angles of `signal`, given its wavelets, `strain` and `weights`."""
        squared_snrs = np.column_stack(
            [prior.compute_squared_snrs(signal.wavelets) for prior in self.model.detector_priors]
        )
        waveform = compute_wavelet_strain(signal.wavelets, self.model.segment)
        sampler.load_state(signal.angles, waveform, strain, weights, squared_snrs)

    def load_wavelets(self, signal: SignalState, strain: ComplexArray, weights: FloatArray) -> None:
        """Put the wavelet sampler at `signal`. At fixed angles the network acts as one detector.

        That detector's data are the coherent mean of `strain` under `weights`.
        """
        response = self.model.compute_response(signal.angles)
        self.model.set_prior_angles(response)
        total = (np.abs(response[:, :1]) ** 2 * weights).sum(axis=0)
        mean = (response.conj() * weights * strain).sum(axis=0) / np.where(total > 0, total, 1)
        self.wavelet_set.load_state(signal.wavelets, mean, total)

    @override
    def apply(self, state: ConditionalState, context: MoveContext) -> Parameters:
        signal, sky_sampler = self.model.get_state(state.parameters), self.model.sky_sampler
        strain = state.compute_residual(keep=self.updates)
        self.load_sky(sky_sampler, signal, strain, state.weights)
        context.run_sampler(sky_sampler, _SKY_GROUP, SKY_MOVE_WEIGHTS, _SKY_STEP_COUNT)
        signal = replace(signal, angles=sky_sampler.get_angles())
        self.load_wavelets(signal, strain, state.weights)
        step_count = int(self.get_tuning(context).step_counts[0])
        context.run_sampler(self.wavelet_sampler, _WAVELET_GROUP, WAVELET_MOVE_WEIGHTS, step_count)
        return {self.model.name: replace(signal, wavelets=self.wavelet_set.get_rows())}

    @override
    def compute_log_likelihood_ratios(self, state: ConditionalState) -> list[float]:
        signal, sky_sampler = self.model.get_state(state.parameters), self.model.sky_sampler
        strain = state.compute_residual(keep=self.updates)
        self.load_sky(sky_sampler, signal, strain, state.weights)
        self.load_wavelets(signal, strain, state.weights)
        return [sky_sampler.get_log_likelihood_ratio(), self.wavelet_set.get_log_likelihood_ratio()]

    @override
    def adapt(self, traces: Traces, context: MoveContext) -> SignalTuning:
        return SignalTuning(self._count_steps(traces[self.model.name].mean(axis=0)).astype(int))

    @override
    def estimate_cost(self, parameters: Parameters) -> float:
        counts = self.model.extract_trace(self.model.get_state(parameters))
        wavelet_cost = float(self._count_steps(counts) @ estimate_step_cost(counts))
        return wavelet_cost + 500 + 0.5 * self.model.segment.frequency_mask.size

    def _count_steps(self, counts: FloatArray) -> FloatArray:
        return 100 + self.model.segment.bin_count / 200 + 80 * counts
