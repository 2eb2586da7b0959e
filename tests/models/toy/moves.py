import numpy as np

from chirpsieve.moves.protocol import Move

from .model import create_state

# Of the normal prior on each amplitude, in strain.
AMPLITUDE_SIGMA = 1e-20


class ToyMove(Move[None]):
    """Draws the amplitudes from their Gaussian conditional posterior."""

    name = "toy"
    updates = ("toy",)

    def __init__(self, model):
        self.model, self.proposal_groups = model, {"toy": {"gibbs": 1.0}}
        ones = np.ones(len(model.segment.detectors))
        self.templates = model.compute_strain(create_state(model.config, model.segment, ones))

    def apply(self, state, context):
        overlaps, norms = self._filter(state, self.templates)
        precisions = context.beta * norms + AMPLITUDE_SIGMA**-2
        amplitudes = context.rng.normal(context.beta * overlaps / precisions, precisions**-0.5)
        context.add_counts("toy", np.array([[1, 1]]))
        return {"toy": create_state(self.model.config, self.model.segment, amplitudes)}

    def compute_log_likelihood_ratios(self, state):
        overlaps, norms = self._filter(state, state.get_strain("toy"))
        return [float(np.sum(overlaps - norms / 2))]

    def _filter(self, state, templates):
        weighted, residual = state.weights * templates, state.compute_residual(keep=self.updates)
        return np.vecdot(weighted, residual).real, np.vecdot(weighted, templates).real
