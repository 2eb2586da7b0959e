"""The update of every detector's spectrum in a Gibbs scan."""

from typing import override

import numpy as np

from chirpsieve.models.noise.model import NoiseModel
from chirpsieve.models.noise.sampler import SpectrumSampler, get_group_size
from chirpsieve.models.noise.state import NoiseState, NoiseTuning
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import ConditionalState, Move, Parameters, Traces
from chirpsieve_kernels.arrays import FloatArray

_MAX_EXTRA_KNOT_STEPS = 2000


class NoiseMove(Move[NoiseTuning]):
    """Updates the knots and then the lines of `model`, one detector after another."""

    name = NoiseModel.name
    updates = (NoiseModel.name,)
    tuning_type = NoiseTuning

    def __init__(self, model: NoiseModel) -> None:
        self.model, self._group_size = model, get_group_size(model.segment.duration)
        self.samplers = {
            name: SpectrumSampler(spectrum, model.prior.excess_power[name], f"noise/{name}")
            for name, spectrum in model.spectra.items()
        }
        self.proposal_groups = {
            group: move_weights
            for sampler in self.samplers.values()
            for group, move_weights in sampler.proposal_groups.items()
        }
        # The knot count mixes slowly, and decides whether a narrow feature is fitted and what a
        # long glitch leaves to the wavelets. Long segments constrain it too well for that to
        # matter. A large glitch makes the scan so long that every detector can afford more steps.
        extra_steps = np.clip(40 * model.initial_wavelet_count, 120, _MAX_EXTRA_KNOT_STEPS)
        self._extra_knot_steps = extra_steps * min(1, 4000 / model.segment.bin_count)
        grouping = 1 if self._group_size == 1 else 4 / self._group_size + 0.1
        self._knot_step_cost = model.segment.bin_count / 2000 * grouping

    @override
    def apply(self, state: ConditionalState, context: MoveContext) -> Parameters:
        segment, current = self.model.segment, self.model.get_state(state.parameters)
        power, spectra = state.compute_tempered_power(context.beta), {}
        for index, (name, sampler) in enumerate(self.samplers.items()):
            knot_steps, line_steps = self.get_tuning(context).step_counts[index]
            periodogram = power[index, segment.band_slices[index]] * (2 / segment.duration)
            sampler.load_state(current.spectra[name], periodogram, segment.window_power)
            sampler.update_knots(context, knot_steps)
            sampler.update_lines(context, line_steps)
            spectra[name] = sampler.get_state()
        return {self.model.name: NoiseState(spectra)}

    @override
    def compute_log_likelihood_ratios(self, state: ConditionalState) -> list[float]:
        """None: the model has no strain, and the check of the whole ln L covers its PSD."""
        return []

    @override
    def adapt(self, traces: Traces, context: MoveContext) -> NoiseTuning:
        return NoiseTuning(self._count_steps(traces[self.model.name].mean(axis=0)).astype(int))

    @override
    def add_steps(self, context: MoveContext, spare_time: float) -> None:
        extra = min(spare_time / (self._knot_step_cost * len(self.samplers)), _MAX_EXTRA_KNOT_STEPS)
        step_counts = self.get_tuning(context).step_counts + np.array([int(extra), 0])
        context.tuning[self.name] = NoiseTuning(step_counts)

    @override
    def estimate_cost(self, parameters: Parameters) -> float:
        trace = self.model.extract_trace(self.model.get_state(parameters))
        return float(np.sum(self._count_steps(trace) @ [self._knot_step_cost, 1]))

    def _count_steps(self, trace: FloatArray) -> FloatArray:
        """A row (knot steps, line steps) for each detector."""
        knot_counts, line_counts, loud_line_counts = trace.reshape(-1, 3).T
        steps_per_line = [sampler.steps_per_line for sampler in self.samplers.values()]
        line_steps = line_counts * steps_per_line + np.minimum(400 * loud_line_counts, 1000)
        knot_steps = knot_counts + self._extra_knot_steps + min(4 * (self._group_size - 1), 150)
        return 20 + np.column_stack([knot_steps, line_steps])
