"""The move of a binary with precession or higher modes: delayed acceptance under a surrogate."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import override

import numpy as np

from chirpsieve.models.binary.adaptation import fit_harmonic_tuning
from chirpsieve.models.binary.harmonic_likelihood import HarmonicLikelihood
from chirpsieve.models.binary.model import BinaryModel
from chirpsieve.models.binary.moves import BinaryMove, SourceStep
from chirpsieve.models.binary.state import HarmonicTuning
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.delayed_acceptance import run_delayed_acceptance
from chirpsieve.moves.protocol import Parameters, Traces
from chirpsieve.waveforms.approximant import WaveformError
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.binary.harmonic_sampler import MOVE_NAMES, HarmonicSampler

# In steps per waveform call: first the proposals that need no call, and then those that do.
SURROGATE_MOVE_WEIGHTS = dict(
    zip(MOVE_NAMES, (12, 24, 6, 4, 3, 6, 0.25, 0.5, 0.05, 0.1, 0.05, 0.05, 0.1), strict=True)
)
STEPS_PER_CALL = sum(SURROGATE_MOVE_WEIGHTS.values())
_SURROGATE_GROUP, _BATCH_GROUP = "cbc/guided", "cbc/sweep"
# A full batch has at least this many waveform calls, and costs this many exact evaluations.
_MIN_CALLS_PER_BATCH, _MIN_RELATIVE_COST = 32, 4
# Where the surrogate is poor, warm-up shortens the batches until this fraction is accepted.
_TARGET_ACCEPTANCE, _MIN_BATCH_FRACTION = 0.5, 0.01
# Some batches are always short, so that a chain can leave a region that the surrogate underrates.
_SHORT_BATCH_PROBABILITY = 0.1


def load_source(
    likelihood: HarmonicLikelihood, sampler: HarmonicSampler, source: FloatArray
) -> None:
    """Put `sampler` at `source`; raise WaveformError if the approximant of `likelihood` fails."""
    if not sampler.load_state(source):
        raise WaveformError(f"{likelihood.space.approximant.name} fails for the chain's binary")


class HarmonicMove(BinaryMove[HarmonicLikelihood, HarmonicTuning]):
    """Samples the source of `model`. Each step is one batch of delayed acceptance."""

    tuning_type = HarmonicTuning

    def __init__(self, model: BinaryModel) -> None:
        groups = {_SURROGATE_GROUP: SURROGATE_MOVE_WEIGHTS, _BATCH_GROUP: {"whole": 1.0}}
        super().__init__(model, dict(groups))

    @override
    def iterate_source_steps(
        self, source: FloatArray, strain: ComplexArray, weights: FloatArray, context: MoveContext
    ) -> Iterator[SourceStep]:
        tuning, rng = self.get_tuning(context), context.rng
        surrogate = _SourceSurrogate(self.likelihood, tuning, source, strain, weights, context.beta)
        max_step_count = STEPS_PER_CALL * self._count_calls() * tuning.batch_fraction
        initial_ratio = surrogate.ratio
        while True:
            is_short = rng.random() < _SHORT_BATCH_PROBABILITY
            fraction = _MIN_BATCH_FRACTION ** rng.random() if is_short else 1
            counts, is_accepted = run_delayed_acceptance(
                surrogate, context, SURROGATE_MOVE_WEIGHTS, math.ceil(fraction * max_step_count)
            )
            context.add_counts(_SURROGATE_GROUP, counts)
            context.add_counts(_BATCH_GROUP, np.array([[1, is_accepted]]))
            yield SourceStep(surrogate.source, surrogate.snrs, surrogate.ratio - initial_ratio)

    @override
    def compute_source_ratios(
        self, source: FloatArray, strain: ComplexArray, weights: FloatArray
    ) -> list[float]:
        return [self.likelihood.compute_exact_log_likelihood(source, strain, weights)[0]]

    @override
    def adapt(self, traces: Traces, context: MoveContext) -> HarmonicTuning:
        fraction = 1.0
        if _BATCH_GROUP in context.acceptance_counts:
            proposed, accepted = context.acceptance_counts[_BATCH_GROUP][0]
            factor = np.clip((accepted / proposed / _TARGET_ACCEPTANCE) ** 2, 0.25, 4)
            fraction = self.get_tuning(context).batch_fraction * factor
        sources = traces[self.model.name]
        tuning = fit_harmonic_tuning(self.likelihood, sources, context.beta, context.rng)
        return replace(tuning, batch_fraction=float(np.clip(fraction, _MIN_BATCH_FRACTION, 1)))

    @override
    def estimate_cost(self, parameters: Parameters) -> float:
        return self._count_calls() * self.likelihood.call_cost + self.likelihood.strain_cost

    def _count_calls(self) -> float:
        strain_cost, call_cost = self.likelihood.strain_cost, self.likelihood.call_cost
        return max(_MIN_CALLS_PER_BATCH, _MIN_RELATIVE_COST * strain_cost / call_cost)


class _SourceSurrogate:
    """A `Surrogate` whose exact state is `source`, with its ln L `ratio` and `snrs`."""

    def __init__(
        self,
        likelihood: HarmonicLikelihood,
        tuning: HarmonicTuning,
        source: FloatArray,
        strain: ComplexArray,
        weights: FloatArray,
        beta: float,
    ) -> None:
        self._likelihood, self._data, self._beta = likelihood, (strain, weights), beta
        likelihood.surrogate.set_data(strain, weights)
        self.sampler, self.source = likelihood.create_sampler(tuning), source
        self.ratio, self.snrs = likelihood.compute_exact_log_likelihood(source, strain, weights)

    def begin_batch(self) -> None:
        load_source(self._likelihood, self.sampler, self.source)
        self._error = self.ratio - self.sampler.get_log_likelihood_ratio()

    def compute_log_ratio(self) -> float:
        source = self.sampler.get_parameters()
        ratio, snrs = self._likelihood.compute_exact_log_likelihood(source, *self._data)
        self._proposed = source, ratio, snrs
        new_error = ratio - self.sampler.get_log_likelihood_ratio()
        return self._beta * (new_error - self._error)

    def accept_batch(self) -> None:
        self.source, self.ratio, self.snrs = self._proposed
