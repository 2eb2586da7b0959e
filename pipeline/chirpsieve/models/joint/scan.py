"""The Gibbs scan: every move in turn, its cost, and the adaptation of the moves."""

import math
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.joint.state import JointState
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import IntermediateState, MultiStepMove, Parameters, Traces

_SPARE_TIME_FRACTION = 0.15


class CostEstimate(NamedTuple):
    """The best number of sweeps in a scan, and approximate times in microseconds."""

    sweeps_per_scan: float
    scan_time: float
    cache_rebuild_time: float


@dataclass(frozen=True)
class Scan:
    """The outcome of one Gibbs scan.

    Attributes:
        end: The state after the last move.
        origin: The state before the multi-step move; if there is none, before the scan.
        steps: The states after all but the last step of the multi-step move.
    """

    end: JointState
    origin: JointState
    steps: list[IntermediateState] = field(default_factory=list)


def find_multi_step_move(posterior: JointPosterior) -> MultiStepMove[Any] | None:
    """The move of `posterior` that steps in every sweep: the first that can, wherever it is."""
    return next((move for move in posterior.moves if isinstance(move, MultiStepMove)), None)


def run_scan(
    posterior: JointPosterior, state: JointState, context: MoveContext, sweep_count: int = 1
) -> Scan:
    """Apply every move under prior x L(r | S)^beta L(r0 | S)^(1 - beta).

    Args:
        posterior: Holds the moves.
        state: Where the scan begins. It carries the reference residual r0.
        context: The chain's beta, random stream and tuning.
        sweep_count: The steps of the multi-step move. Every other move is applied once.
    """
    multi_step_move = find_multi_step_move(posterior)
    origin = state
    steps: list[IntermediateState] = []
    for move in posterior.moves:
        if multi_step_move and move is multi_step_move:
            origin = state
            *steps, last = islice(multi_step_move.iterate_steps(state, context), sweep_count)
            state = state.update(last.parameters)
        else:
            state = state.update(move.apply(state, context))
    return Scan(state, origin, steps)


def estimate_scan_cost(posterior: JointPosterior, parameters: Parameters) -> CostEstimate:
    """The cost of a scan of `posterior` at `parameters`, from the moves' fixed estimates."""
    multi_step_move = find_multi_step_move(posterior)
    other_moves = sum(
        move.estimate_cost(parameters) for move in posterior.moves if move is not multi_step_move
    )
    # One pass over the bins for each model of strain, and one for the PSD.
    pass_count = len(posterior.strain_models) + 1
    passes = pass_count * (200 + 0.05 * posterior.segment.frequency_mask.size)
    overhead = other_moves + passes
    if not multi_step_move:
        return CostEstimate(1, overhead, passes)
    step = multi_step_move.estimate_cost(parameters)
    # A compromise between the mixing of this move and of the others. If there are no others, the
    # minimum keeps a hot chain's sweeps fewer than the cold chain's.
    sweeps = 2 * math.sqrt(overhead / step) if other_moves else max(10 * overhead / step, 4)
    return CostEstimate(sweeps, sweeps * step + overhead, 2 * passes)


def adapt_moves(posterior: JointPosterior, context: MoveContext, traces: Traces) -> None:
    """Fit the tuning in `context` of every move of `posterior` to the chain's `traces`."""
    for move in posterior.moves:
        if move.tuning_type:
            context.tuning[move.name] = move.adapt(traces, context)


def add_cheap_steps(
    posterior: JointPosterior, context: MoveContext, parameters: Parameters
) -> None:
    """Offer each move of `posterior` a fraction of the multi-step move's cost at `parameters`.

    Beside a slow waveform, more steps of another block cost little, and keep that block from
    limiting convergence. The tuning in `context` must come straight from `adapt_moves`.
    """
    if multi_step_move := find_multi_step_move(posterior):
        spare_time = _SPARE_TIME_FRACTION * multi_step_move.estimate_cost(parameters)
        for move in posterior.moves:
            move.add_steps(context, spare_time)


def initialize_tuning(
    posterior: JointPosterior, context: MoveContext, parameters: Parameters
) -> None:
    """Adapt the moves of `posterior` in `context` to the single point `parameters`."""
    traces = {name: x.extract_trace(parameters[name])[None] for name, x in posterior.models.items()}
    adapt_moves(posterior, context, traces)
