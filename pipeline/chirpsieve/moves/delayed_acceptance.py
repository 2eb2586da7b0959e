"""Delayed acceptance: many steps under a cheap surrogate likelihood, then one exact test.

The steps satisfy detailed balance under the surrogate. Accepting their end point with the ratio of
the exact likelihood to the surrogate therefore leaves the exact posterior invariant.
"""

from typing import Protocol

from chirpsieve.moves.context import MoveContext, MoveWeights
from chirpsieve_kernels.arrays import IntArray
from chirpsieve_kernels.metropolis import Sampler, accept_or_reject


class Surrogate(Protocol):
    """An exact state, and a sampler whose approximate likelihood does not depend on that state."""

    @property
    def sampler(self) -> Sampler:
        """The first-stage sampler."""

    def begin_batch(self) -> None:
        """Put the sampler at the exact state."""

    def compute_log_ratio(self) -> float:
        """The batch's change in the exact ln target, less that in the surrogate's."""

    def accept_batch(self) -> None:
        """Make the sampler's state the exact one."""


def run_delayed_acceptance(
    surrogate: Surrogate, context: MoveContext, move_weights: MoveWeights, step_count: int
) -> tuple[IntArray, bool]:
    """Run one batch of first-stage steps, and accept or reject it as a whole.

    Args:
        surrogate: Holds the state, which changes if the batch is accepted.
        context: Gives the random stream and the inverse temperature.
        move_weights: The weights of the first stage's proposals.
        step_count: The length of the batch.

    Returns:
        The first stage's rows (proposed, accepted), and whether the batch was accepted.
    """
    surrogate.begin_batch()
    counts = surrogate.sampler.run(
        context.rng, context.beta, step_count, list(move_weights.values())
    )
    if is_accepted := accept_or_reject(context.rng, surrogate.compute_log_ratio()):
        surrogate.accept_batch()
    return counts, is_accepted
