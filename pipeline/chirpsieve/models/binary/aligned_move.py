"""The move of an aligned-spin (2, 2) binary: intrinsic steps, and then extrinsic ones."""

from collections.abc import Iterator
from typing import override

import numpy as np

from chirpsieve.models.binary.adaptation import fit_aligned_tuning
from chirpsieve.models.binary.aligned_likelihood import AlignedLikelihood
from chirpsieve.models.binary.model import BinaryModel
from chirpsieve.models.binary.moves import BinaryMove, SourceStep
from chirpsieve.models.binary.state import ProposalTuning
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import Parameters, Traces
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.binary import extrinsic, intrinsic

INTRINSIC_MOVE_WEIGHTS = dict(zip(intrinsic.MOVE_NAMES, (0.68, 0.1, 0.15, 0.05, 0.02), strict=True))
EXTRINSIC_MOVE_WEIGHTS = dict(
    zip(extrinsic.MOVE_NAMES, (0.25, 0.42, 0.12, 0.08, 0.05, 0.05, 0.03), strict=True)
)
_INTRINSIC_GROUP, _EXTRINSIC_GROUP = "cbc/intrinsic", "cbc/extrinsic"
_INTRINSIC_STEPS, _EXTRINSIC_STEPS = 8, 800


class AlignedMove(BinaryMove[AlignedLikelihood, ProposalTuning]):
    """Samples the source of `model` under relative binning."""

    tuning_type = ProposalTuning

    def __init__(self, model: BinaryModel) -> None:
        super().__init__(
            model,
            {_INTRINSIC_GROUP: INTRINSIC_MOVE_WEIGHTS, _EXTRINSIC_GROUP: EXTRINSIC_MOVE_WEIGHTS},
        )

    @override
    def iterate_source_steps(
        self, source: FloatArray, strain: ComplexArray, weights: FloatArray, context: MoveContext
    ) -> Iterator[SourceStep]:
        likelihood, kernel = self.likelihood, self.likelihood.kernel
        likelihood.load_state(source, strain, weights)
        initial_ratio = kernel.get_log_likelihood_ratio()
        while True:
            sampler = likelihood.create_intrinsic_sampler(self.get_tuning(context))
            context.run_sampler(sampler, _INTRINSIC_GROUP, INTRINSIC_MOVE_WEIGHTS, _INTRINSIC_STEPS)
            context.run_sampler(
                likelihood.create_extrinsic_sampler(),
                _EXTRINSIC_GROUP,
                EXTRINSIC_MOVE_WEIGHTS,
                _EXTRINSIC_STEPS,
            )
            yield SourceStep(
                kernel.get_parameters(),
                np.sqrt(kernel.get_squared_snrs()),
                kernel.get_log_likelihood_ratio() - initial_ratio,
            )

    @override
    def compute_source_ratios(
        self, source: FloatArray, strain: ComplexArray, weights: FloatArray
    ) -> list[float]:
        self.likelihood.load_state(source, strain, weights)
        return [
            self.likelihood.kernel.get_log_likelihood_ratio(),
            self.likelihood.create_extrinsic_sampler().get_log_likelihood_ratio(),
        ]

    @override
    def adapt(self, traces: Traces, context: MoveContext) -> ProposalTuning:
        sources = traces[self.model.name]
        return fit_aligned_tuning(self.likelihood, sources, context.beta, context.rng)

    @override
    def estimate_cost(self, parameters: Parameters) -> float:
        return 800 + self.likelihood.grid_weights.size / 2
