"""Reversible-jump MCMC over each detector's arches."""

from typing import override

from chirpsieve.models.arches.model import ArchesModel
from chirpsieve.models.arches.reference import count_arch_bins
from chirpsieve.models.arches.state import Arches, ArchesState, ArchesTuning
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import ConditionalState, Move, Parameters, Traces
from chirpsieve_kernels.arches.proposals import BirthSites
from chirpsieve_kernels.arches.sampler import MOVE_NAMES, ArchSampler

ARCH_MOVE_WEIGHTS = dict(
    zip(MOVE_NAMES, (0.15, 0.5, 0.1, 0.03, 0.04, 0.02, 0.06, 0.04, 0.06), strict=True)
)
_STEPS_PER_ARCH = 16


class ArchesMove(Move[ArchesTuning]):
    """Births, deaths and updates of the arches of `model`, one detector after another."""

    name = ArchesModel.name
    updates = (ArchesModel.name,)
    tuning_type = ArchesTuning

    def __init__(self, model: ArchesModel) -> None:
        self.model = model
        self.samplers = {
            name: ArchSampler(x.grid, x.prior, BirthSites(model.prior.birth_sites[name]))
            for name, x in model.detector_models.items()
        }
        self.proposal_groups = {f"arches/{name}": ARCH_MOVE_WEIGHTS for name in self.samplers}

    @override
    def apply(self, state: ConditionalState, context: MoveContext) -> Parameters:
        self._load_state(state)
        step_counts = self.get_tuning(context).step_counts
        for group, sampler, step_count in zip(
            self.proposal_groups, self.samplers.values(), step_counts, strict=True
        ):
            context.run_sampler(sampler, group, ARCH_MOVE_WEIGHTS, step_count)
        arches = {name: Arches(*sampler.get_rows()) for name, sampler in self.samplers.items()}
        return {self.model.name: ArchesState(arches)}

    @override
    def compute_log_likelihood_ratios(self, state: ConditionalState) -> list[float]:
        self._load_state(state)
        return [sum(sampler.get_log_likelihood_ratio() for sampler in self.samplers.values())]

    @override
    def adapt(self, traces: Traces, context: MoveContext) -> ArchesTuning:
        mean_counts = traces[self.model.name].mean(axis=0)
        return ArchesTuning((_STEPS_PER_ARCH * (1 + mean_counts)).astype(int))

    @override
    def estimate_cost(self, parameters: Parameters) -> float:
        counts = self.model.extract_trace(self.model.get_state(parameters))
        step_count = _STEPS_PER_ARCH * (0.2 + counts).sum()
        return float(step_count * (100 + count_arch_bins(self.model.segment) / 4))

    def _load_state(self, state: ConditionalState) -> None:
        arches = self.model.get_state(state.parameters).arches
        residual = state.compute_residual(keep=self.updates)
        for index, (name, sampler) in enumerate(self.samplers.items()):
            sampler.load_state(*arches[name], residual[index], state.weights[index])
