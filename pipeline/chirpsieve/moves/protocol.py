"""The interface between the Gibbs scan and a move.

A move names the models that it updates, and leaves their tempered conditional posterior invariant.
A move across several models is therefore no different from a move within one.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, override

from chirpsieve.moves.context import MoveContext, MoveWeights
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# Each model's typed, immutable state, by the model's name.
type Parameters = Mapping[str, Any]
# By model name: a row of `Model.extract_trace` for each sweep of an adaptation window.
type Traces = Mapping[str, FloatArray]


class ConditionalState(Protocol):
    """What a move conditions on. Arrays are indexed by detector and frequency bin."""

    @property
    def parameters(self) -> Parameters:
        """The current state of every model."""

    @property
    def weights(self) -> FloatArray:
        """The inner product's weights under the current PSD, 4 / (T S)."""

    def get_strain(self, name: str) -> ComplexArray:
        """The strain (1/Hz) of the model `name`."""

    def compute_residual(self, keep: Collection[str] = ()) -> ComplexArray:
        """The data (strain / Hz) less the strain of every model that is not in `keep`."""

    def compute_tempered_power(self, beta: float) -> FloatArray:
        """The squared residual under which the PSD is sampled at inverse temperature `beta`."""


class Move[Tuning](ABC):
    """One block update of the Gibbs scan.

    Attributes:
        name: Unique among a run's moves.
        updates: The names of the models whose state it may change.
        proposal_groups: The weights of its proposals, by the group under which they are counted.
        tuning_type: The class of what `adapt` returns, or None if the move is not adapted.
    """

    name: str
    updates: tuple[str, ...]
    proposal_groups: dict[str, MoveWeights]
    tuning_type: type[Tuning] | None = None

    @abstractmethod
    def apply(self, state: ConditionalState, context: MoveContext) -> Parameters:
        """Return new states of the models in `updates`, given `state`, at `context.beta`."""

    @abstractmethod
    def compute_log_likelihood_ratios(self, state: ConditionalState) -> list[float]:
        """What the strain of the models in `updates` adds to ln L at `state`.

        There is one value for each fast likelihood that the move uses. Every run compares them
        with the reference likelihood.
        """

    def adapt(self, traces: Traces, context: MoveContext) -> Tuning | None:
        """Fit proposal parameters to one or more rows of `traces` of the chain with `context`."""
        return None

    def add_steps(self, context: MoveContext, spare_time: float) -> None:
        """Let the tuning in `context` use `spare_time` more microseconds, if that helps mixing."""
        return

    def estimate_cost(self, parameters: Parameters) -> float:
        """The approximate microseconds of one step at `parameters`.

        It sets the schedule, so it must not read a clock.
        """
        return 0.0

    def get_tuning(self, context: MoveContext) -> Tuning:
        """What `adapt` last returned for the chain with `context`."""
        return context.tuning[self.name]


@dataclass(frozen=True)
class IntermediateState:
    """The state after one step of a multi-step move.

    Attributes:
        parameters: The states of the updated models.
        snrs: By updated model, its optimal SNR in each detector.
        delta_log_likelihood: The change in ln L since before the first step.
    """

    parameters: Parameters
    snrs: Mapping[str, FloatArray]
    delta_log_likelihood: float


class MultiStepMove[Tuning](Move[Tuning]):
    """A move that takes many steps from one summary of the data, each of which is a sample."""

    @abstractmethod
    def iterate_steps(
        self, state: ConditionalState, context: MoveContext
    ) -> Iterator[IntermediateState]:
        """Yield step after step from `state` at `context.beta`, with the other models fixed."""

    @override
    def apply(self, state: ConditionalState, context: MoveContext) -> Parameters:
        return next(self.iterate_steps(state, context)).parameters
