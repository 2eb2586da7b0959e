"""Simulated annealing of the binary alone, which needs few passes over the frequency bins.

Each function takes `strain` (1/Hz), the data less the other models, by detector and bin.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from chirpsieve.models.binary.adaptation import fit_aligned_tuning, fit_harmonic_tuning
from chirpsieve.models.binary.aligned_likelihood import AlignedLikelihood
from chirpsieve.models.binary.aligned_move import EXTRINSIC_MOVE_WEIGHTS, INTRINSIC_MOVE_WEIGHTS
from chirpsieve.models.binary.harmonic_likelihood import HarmonicLikelihood
from chirpsieve.models.binary.harmonic_move import (
    STEPS_PER_CALL,
    SURROGATE_MOVE_WEIGHTS,
    load_source,
)
from chirpsieve.moves.annealing import Optimum, anneal, create_schedule, reanneal, select_best
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.binary.harmonic_sampler import WAVEFORM_MOVE_NAMES

# The effective SNR at which each annealing begins.
_ALIGNED_INITIAL_SNRS, _HARMONIC_INITIAL_SNRS = (20, 10, 6, 12), (12, 7, 9, 6, 12)
_HARMONIC_CALLS_PER_STAGE = 80
_EXTRINSIC_WEIGHTS = list(EXTRINSIC_MOVE_WEIGHTS.values())
# Annealing has no history, so only the waveform proposals that need none have weight.
_INTRINSIC_WEIGHTS = [
    {"fisher": 0.7, "small": 0.25, "prior": 0.05}.get(name, 0) for name in INTRINSIC_MOVE_WEIGHTS
]
_WITHOUT_WAVEFORM_CALLS = SURROGATE_MOVE_WEIGHTS | dict.fromkeys(WAVEFORM_MOVE_NAMES, 0)
_WITH_WAVEFORM_CALLS = _WITHOUT_WAVEFORM_CALLS | {
    "fisher": 0.6,
    "small": 0.25,
    "prior": 0.15,
    "edge_on": 0.1,
}


def anneal_extrinsic(
    likelihood: AlignedLikelihood,
    source: FloatArray,
    squared_snr: float,
    strain: ComplexArray,
    rng: Generator,
) -> FloatArray:
    """`source` with the extrinsic parameters that best fit `strain`, at about `squared_snr`.

    `likelihood` is annealed with `rng` from several temperatures, since a hot chain can lose the
    signal.
    """
    annealer = _ExtrinsicAnnealer(likelihood, strain, rng)
    initial_betas = create_schedule(20 / max(squared_snr, 1), 6)
    optima = [anneal(annealer, source, create_schedule(beta, 5)) for beta in initial_betas]
    return select_best(optima).state


def anneal_aligned(
    likelihood: AlignedLikelihood, source: FloatArray, strain: ComplexArray, rng: Generator
) -> FloatArray:
    """The best fit to `strain` of several annealings of `likelihood` from `source`, with `rng`.

    The template search omits high frequencies, so it can end with the wrong tides.
    """
    annealer = _AlignedAnnealer(likelihood, strain, rng)
    schedules = [create_schedule(x**2 / likelihood.squared_snr, 8) for x in _ALIGNED_INITIAL_SNRS]
    return reanneal(annealer, anneal(annealer, source, []), schedules).state


def anneal_harmonic(
    likelihood: HarmonicLikelihood, source: FloatArray, strain: ComplexArray, rng: Generator
) -> FloatArray:
    """The best fit to `strain` of several annealings of `likelihood` from `source`, with `rng`."""
    likelihood.surrogate.set_data(strain, likelihood.weights)
    # Approximants differ in their time and phase conventions, so those are fitted first.
    best = anneal(_HarmonicAnnealer(likelihood, _WITHOUT_WAVEFORM_CALLS, rng), source, [1])
    schedules = [create_schedule(x**2 / likelihood.squared_snr, 6) for x in _HARMONIC_INITIAL_SNRS]
    return reanneal(_HarmonicAnnealer(likelihood, _WITH_WAVEFORM_CALLS, rng), best, schedules).state


@dataclass
class _AlignedAnnealer:
    likelihood: AlignedLikelihood
    strain: ComplexArray
    rng: Generator

    def load_state(self, state: FloatArray) -> None:
        self.likelihood.load_state(state, self.strain, self.likelihood.weights)

    def run_stage(self, beta: float) -> None:
        likelihood, rng = self.likelihood, self.rng
        tuning = fit_aligned_tuning(likelihood, likelihood.kernel.get_parameters()[None], beta, rng)
        for _ in range(2):
            likelihood.create_intrinsic_sampler(tuning).run(rng, beta, 40, _INTRINSIC_WEIGHTS)
            likelihood.create_extrinsic_sampler().run(rng, beta, 400, _EXTRINSIC_WEIGHTS)

    def evaluate_optimum(self) -> Optimum[FloatArray]:
        kernel = self.likelihood.kernel
        return Optimum(kernel.get_log_likelihood_ratio(), kernel.get_parameters())


class _ExtrinsicAnnealer(_AlignedAnnealer):
    def load_state(self, state: FloatArray) -> None:
        super().load_state(state)
        self._sampler = self.likelihood.create_extrinsic_sampler()

    def run_stage(self, beta: float) -> None:
        self._sampler.run(self.rng, beta, 2000, _EXTRINSIC_WEIGHTS)


@dataclass
class _HarmonicAnnealer:
    """Samples under the surrogate alone."""

    likelihood: HarmonicLikelihood
    move_weights: dict[str, float]
    rng: Generator

    def load_state(self, state: FloatArray) -> None:
        self._optimum = Optimum(-np.inf, state)

    def run_stage(self, beta: float) -> None:
        source, rng = self._optimum.state, self.rng
        tuning = fit_harmonic_tuning(self.likelihood, source[None], beta, rng)
        sampler = self.likelihood.create_sampler(tuning)
        load_source(self.likelihood, sampler, source)
        step_count = round(_HARMONIC_CALLS_PER_STAGE * STEPS_PER_CALL)
        sampler.run(rng, beta, step_count, list(self.move_weights.values()))
        self._optimum = Optimum(sampler.get_log_likelihood_ratio(), sampler.get_parameters())

    def evaluate_optimum(self) -> Optimum[FloatArray]:
        return self._optimum
