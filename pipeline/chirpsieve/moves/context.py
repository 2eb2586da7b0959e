"""The part of a chain that moves use: its temperature, random stream, tuning and counts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.random import Generator

from chirpsieve_kernels.arrays import IntArray
from chirpsieve_kernels.metropolis import Sampler

# The relative probability of each of a sampler's proposals, by name, in the sampler's order.
type MoveWeights = Mapping[str, float]
# By proposal group, such as "glitch/H1": a row (proposed, accepted) for each proposal.
type AcceptanceCounts = dict[str, IntArray]


@dataclass
class MoveContext:
    """The state that belongs to one temperature level and is never swapped.

    Attributes:
        beta: The inverse temperature.
        rng: The level's own random stream.
        tuning: By move name, the typed proposal parameters that warm-up adapted.
        acceptance_counts: The counts since the last adaptation.
    """

    beta: float
    rng: Generator
    tuning: dict[str, Any] = field(default_factory=dict)
    acceptance_counts: AcceptanceCounts = field(default_factory=dict)

    def run_sampler(
        self, sampler: Sampler, group: str, move_weights: MoveWeights, step_count: int
    ) -> None:
        """Take `step_count` steps of `sampler` with `move_weights`, counted under `group`."""
        counts = sampler.run(self.rng, self.beta, step_count, list(move_weights.values()))
        self.add_counts(group, counts)

    def add_counts(self, group: str, counts: IntArray) -> None:
        """Add `counts`, a row (proposed, accepted) for each proposal, to those of `group`."""
        self.acceptance_counts[group] = self.acceptance_counts.get(group, 0) + counts
