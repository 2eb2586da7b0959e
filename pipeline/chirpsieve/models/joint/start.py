"""One ladder's starting point: the models propose starts, and annealing selects among them.

A greedy fit can end with a spare wavelet that compensates for a wrong template or for other wrong
wavelets, and the sampler leaves such a mode slowly. Tempering does not flatten the prior, so
annealing removes the spare wavelet.
"""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from chirpsieve.models.initializer import StartContext
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.joint.scan import estimate_scan_cost, initialize_tuning, run_scan
from chirpsieve.models.registry import get_definitions
from chirpsieve.models.wavelets.prior import OCCAM_PENALTY
from chirpsieve.moves.annealing import Optimum, anneal, create_schedule, select_best
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import Parameters

# The inverse temperature at which each annealing begins.
_INITIAL_BETAS = (0.2, 0.1, 0.05, 0.2, 0.1, 0.2)
# Long segments get fewer annealings, to stay near this many estimated microseconds.
_TIME_BUDGET = 8e6
_ANNEALING_SCANS, _SCORED_SCANS = 32, 10
_COLD_SCHEDULE = (1.0,) * 6
_MAX_REFINEMENTS = 4


def find_starting_point(context: StartContext) -> Parameters:
    """States of all models, found with the random stream in `context`."""
    definitions = get_definitions(context.config.models).values()
    initializers = sorted((x.initializer for x in definitions), key=lambda x: x.start_stage)
    proposals: Iterable[Parameters] = [context.setup.initial_parameters]
    for initializer in initializers:
        proposals = initializer.propose_starts(context, proposals)
    starts = list(proposals)
    annealer = _JointAnnealer(context.posterior, context.rng)
    best = select_best([anneal(annealer, start, _COLD_SCHEDULE) for start in starts])
    for initializer in initializers:
        # A large gain means that a new mode was found, and a better one may lie beyond it.
        for _ in range(_MAX_REFINEMENTS):
            previous_score = best.score
            if refined := initializer.refine_start(context, best.state):
                best = select_best([best, anneal(annealer, refined, _COLD_SCHEDULE)])
            if best.score < previous_score + OCCAM_PENALTY / 2:
                break
    scan_time = estimate_scan_cost(context.posterior, starts[0]).scan_time
    annealing_count = round(_TIME_BUDGET / (scan_time * (_ANNEALING_SCANS + _SCORED_SCANS)))
    for initial_beta in _INITIAL_BETAS[: max(1, annealing_count)]:
        if not _compute_effective_dimension(context.posterior, best.state):
            break
        schedule = create_schedule(initial_beta, _ANNEALING_SCANS)
        best = select_best([best, anneal(annealer, best.state, schedule)])
    return best.state


def is_better_start(context: StartContext, new: Parameters, current: Parameters) -> bool:
    """Whether `new` scores higher than `current` in `context`, by more than chance."""
    annealer = _JointAnnealer(context.posterior, context.rng)
    new_score, current_score = (anneal(annealer, x, _COLD_SCHEDULE).score for x in (new, current))
    return new_score > current_score + OCCAM_PENALTY / 2


class _JointAnnealer:
    """Runs Gibbs scans of all models. The score is a mean ln L, less the Occam penalty."""

    def __init__(self, posterior: JointPosterior, rng: Generator) -> None:
        self._posterior, self._rng = posterior, rng

    def load_state(self, state: Parameters) -> None:
        self._context = MoveContext(1.0, self._rng)
        self._posterior.set_fiducial(state, 0)
        initialize_tuning(self._posterior, self._context, state)
        self._state = self._posterior.evaluate_state(state)

    def run_stage(self, beta: float) -> None:
        self._context.beta = beta
        self._state = run_scan(self._posterior, self._state, self._context).end

    def evaluate_optimum(self) -> Optimum[Parameters]:
        scores = []
        for _ in range(_SCORED_SCANS):
            self.run_stage(1.0)
            dimension = _compute_effective_dimension(self._posterior, self._state.parameters)
            scores.append(-self._state.compute_misfit() - OCCAM_PENALTY * dimension)
        return Optimum(float(np.mean(scores)), self._state.parameters)


def _compute_effective_dimension(posterior: JointPosterior, parameters: Parameters) -> float:
    return sum(
        model.compute_effective_dimension(parameters[name])
        for name, model in posterior.strain_models.items()
    )
