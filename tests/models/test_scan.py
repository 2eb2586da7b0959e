"""The Gibbs scan treats every move alike, wherever it stands and whatever it updates."""

from itertools import count

import numpy as np

from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.joint.scan import run_scan
from chirpsieve.models.model import StrainModel
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import IntermediateState, Move, MultiStepMove
from support import create_empty_segment

SEGMENT = create_empty_segment(["H1"])


class ConstantModel(StrainModel[float]):
    def compute_strain(self, state):
        return np.full_like(SEGMENT.strain, state)

    compute_reference_strain = compute_strain

    def extract_trace(self, state):
        return np.array([state])

    def compute_columns(self, state, snrs):
        return {}


class ExchangeMove(Move[None]):
    updates = ("a", "b")

    def apply(self, state, context):
        return {"a": state.parameters["b"], "b": state.parameters["a"]}

    def compute_log_likelihood_ratios(self, state):
        return []


class IncrementMove(MultiStepMove[None]):
    updates = ("b",)

    def iterate_steps(self, state, context):
        self.residual = state.compute_residual(keep=self.updates)
        for step in count(1):
            yield IntermediateState({"b": state.parameters["b"] + step}, {}, 0.0)

    def compute_log_likelihood_ratios(self, state):
        return []


def test_a_multi_step_move_may_follow_a_move_across_models():
    moves = [ExchangeMove(), IncrementMove()]
    models = {"a": ConstantModel(), "b": ConstantModel()}
    posterior = JointPosterior(SEGMENT, models, moves, np.ones(SEGMENT.strain.shape))
    state = posterior.evaluate_state({"a": 10.0, "b": 20.0})
    assert np.all(state.compute_residual() == -30)

    scan = run_scan(posterior, state, MoveContext(1.0, np.random.default_rng(0)), sweep_count=3)
    assert scan.origin.parameters == {"a": 20, "b": 10}
    assert np.all(moves[1].residual == -20)
    assert [step.parameters for step in scan.steps] == [{"b": 11}, {"b": 12}]
    assert scan.end.parameters == {"a": 20, "b": 13}
    assert np.all(scan.end.compute_residual() == -33)
