"""What the binary's moves share: a calibration update, and then many steps of the source."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, cast, override

from chirpsieve.models.binary.calibration import CALIBRATION_GROUP, CALIBRATION_MOVE_WEIGHTS
from chirpsieve.models.binary.fast_likelihood import FastLikelihood
from chirpsieve.models.binary.model import BinaryModel
from chirpsieve.models.binary.state import BinaryState
from chirpsieve.moves.context import MoveContext, MoveWeights
from chirpsieve.moves.protocol import ConditionalState, IntermediateState, MultiStepMove
from chirpsieve_kernels.arrays import ComplexArray, FloatArray


class SourceStep(NamedTuple):
    """A source vector, its SNR in each detector, and the change in ln L since the first step."""

    source: FloatArray
    snrs: FloatArray
    delta_log_likelihood: float


class BinaryMove[Likelihood: FastLikelihood, Tuning](MultiStepMove[Tuning]):
    """Updates `model`. A subclass samples the source, with the proposals in `source_groups`.

    Its methods take `strain` (1/Hz) and `weights` from which the calibration has been removed.
    """

    name = BinaryModel.name
    updates = (BinaryModel.name,)

    def __init__(self, model: BinaryModel, source_groups: dict[str, MoveWeights]) -> None:
        self.model, self.proposal_groups = model, source_groups
        if model.calibration.splines:
            self.proposal_groups = {CALIBRATION_GROUP: CALIBRATION_MOVE_WEIGHTS} | source_groups

    @property
    def likelihood(self) -> Likelihood:
        """The model's likelihood at its current fiducial binary."""
        return cast(Likelihood, self.model.likelihood)

    @abstractmethod
    def iterate_source_steps(
        self, source: FloatArray, strain: ComplexArray, weights: FloatArray, context: MoveContext
    ) -> Iterator[SourceStep]:
        """Yield steps from `source`, given `strain` and `weights`, at `context.beta`."""

    @abstractmethod
    def compute_source_ratios(
        self, source: FloatArray, strain: ComplexArray, weights: FloatArray
    ) -> list[float]:
        """The ln L ratio of `source` for `strain` under `weights`, by each fast likelihood."""

    @override
    def iterate_steps(
        self, state: ConditionalState, context: MoveContext
    ) -> Iterator[IntermediateState]:
        binary, name = self.model.get_state(state.parameters), self.model.name
        strain, weights = state.compute_residual(keep=self.updates), state.weights
        calibration, rows, calibration_delta = self.model.calibration, binary.calibration, 0.0
        if rows is not None:
            signal = self.likelihood.compute_strain(binary.source)
            rows, calibration_delta = calibration.update_rows(
                rows, signal, strain, weights, context
            )
        strain, weights = calibration.remove_calibration(rows, strain, weights)
        for step in self.iterate_source_steps(binary.source, strain, weights, context):
            yield IntermediateState(
                {name: BinaryState(step.source, rows)},
                {name: step.snrs},
                step.delta_log_likelihood + calibration_delta,
            )

    @override
    def compute_log_likelihood_ratios(self, state: ConditionalState) -> list[float]:
        binary = self.model.get_state(state.parameters)
        strain, weights = self.model.calibration.remove_calibration(
            binary.calibration, state.compute_residual(keep=self.updates), state.weights
        )
        return self.compute_source_ratios(binary.source, strain, weights)
