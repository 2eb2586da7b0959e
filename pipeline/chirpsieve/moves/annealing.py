"""Simulated annealing. It only finds starting points, so it need not satisfy detailed balance."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from chirpsieve_kernels.arrays import FloatArray


@dataclass(frozen=True)
class Optimum[T]:
    """A state, and its score in units of ln L."""

    score: float
    state: T


class AnnealingTarget[T](Protocol):
    """A sampler of states of type T whose temperature can change."""

    def load_state(self, state: T) -> None:
        """Start from `state`."""

    def run_stage(self, beta: float) -> None:
        """Take one stage's steps at inverse temperature `beta`."""

    def evaluate_optimum(self) -> Optimum[T]:
        """The current state and its score."""


def create_schedule(initial_beta: float, stage_count: int) -> FloatArray:
    """`stage_count` inverse temperatures that rise geometrically from `initial_beta` to 1."""
    return np.geomspace(min(initial_beta, 1), 1, stage_count)


def anneal[T](target: AnnealingTarget[T], start: T, schedule: Iterable[float]) -> Optimum[T]:
    """Run `target` from `start` through the inverse temperatures in `schedule`."""
    target.load_state(start)
    for beta in schedule:
        target.run_stage(beta)
    return target.evaluate_optimum()


def reanneal[T](
    target: AnnealingTarget[T], best: Optimum[T], schedules: Iterable[Iterable[float]]
) -> Optimum[T]:
    """Anneal `target` through each of `schedules`, always from the `best` optimum so far."""
    for schedule in schedules:
        best = select_best([best, anneal(target, best.state, schedule)])
    return best


def select_best[T](optima: Iterable[Optimum[T]]) -> Optimum[T]:
    """The first of `optima` that has the highest score."""
    return max(optima, key=lambda optimum: optimum.score)
