"""The cost of each kind of move, in the last state of a finished run."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import override
from unittest.mock import patch

from chirpsieve.models.binary import harmonic_move
from chirpsieve.models.joint.scan import run_scan
from chirpsieve.models.noise.sampler import SpectrumSampler
from chirpsieve.models.registry import create_posterior
from chirpsieve.moves.context import MoveContext, MoveWeights
from chirpsieve.moves.delayed_acceptance import Surrogate, run_delayed_acceptance
from chirpsieve.storage.checkpoint import CheckpointStore
from chirpsieve.storage.codec import decode_chain, decode_run_state
from chirpsieve_kernels.arrays import IntArray
from chirpsieve_kernels.metropolis import Sampler

# Components of the names of proposal groups.
STEP_KINDS = ("intrinsic", "extrinsic", "guided", "glitch", "knots", "lines")
COST_NAMES = (*STEP_KINDS, "any noise step", "scan", "outside steps")
_MEASUREMENT_SECONDS = 2


@dataclass
class TimedContext(MoveContext):
    """A context that accumulates the seconds and the steps of each of `STEP_KINDS`."""

    seconds: Counter[str] = field(default_factory=Counter)
    step_counts: Counter[str] = field(default_factory=Counter)

    def record_steps(self, group: str, step_count: int, start_time: float) -> None:
        """Add `step_count` steps of `group` that began at `start_time` (`perf_counter`)."""
        elapsed = time.perf_counter() - start_time
        if kind := next((part for part in group.split("/") if part in STEP_KINDS), None):
            self.seconds[kind] += elapsed
            self.step_counts[kind] += step_count

    @override
    def run_sampler(
        self, sampler: Sampler, group: str, move_weights: MoveWeights, step_count: int
    ) -> None:
        start_time = time.perf_counter()
        super().run_sampler(sampler, group, move_weights, step_count)
        self.record_steps(group, step_count, start_time)


def measure_move_costs(run_directory: Path) -> dict[str, float]:
    """Return the microseconds of those `COST_NAMES` that apply to the run in `run_directory`."""
    master_record, cold_chain_record, *_ = CheckpointStore(run_directory).load_records()
    run_state = decode_run_state(master_record)
    posterior = create_posterior(run_state.config, run_state.segment, run_state.setup)
    chain, progress = decode_chain(cold_chain_record, posterior), run_state.progress
    posterior.set_fiducial(chain.fiducial, progress.refinement)
    state, context = posterior.evaluate_state(chain.parameters), TimedContext(**vars(chain.context))
    with _instrument_delayed_acceptance():
        scan_count, start_time = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start_time) < _MEASUREMENT_SECONDS:
            state = run_scan(posterior, state, context, progress.sweeps_per_scan).end
            scan_count += 1
    seconds, step_counts = context.seconds, context.step_counts
    costs = {kind: seconds[kind] / step_counts[kind] for kind in step_counts}
    if noise_step_count := step_counts["knots"] + step_counts["lines"]:
        costs["any noise step"] = (seconds["knots"] + seconds["lines"]) / noise_step_count
    costs["scan"] = elapsed / scan_count
    costs["outside steps"] = (elapsed - seconds.total()) / scan_count
    return {name: 1e6 * cost for name, cost in costs.items()}


@contextmanager
def _instrument_delayed_acceptance() -> Iterator[None]:
    """Time the steps that bypass `run_sampler`.

    A knot step includes its part of the exact tests. A guided step excludes it, because that is
    the cost of a waveform.
    """
    update_knots = SpectrumSampler.update_knots

    def update_timed_knots(
        sampler: SpectrumSampler, context: TimedContext, step_count: int
    ) -> None:
        start_time = time.perf_counter()
        update_knots(sampler, context, step_count)
        if sampler.knot_surrogate:
            context.record_steps("knots", step_count, start_time)

    with (
        patch.object(SpectrumSampler, "update_knots", update_timed_knots),
        patch.object(harmonic_move, "run_delayed_acceptance", _run_timed_guided_batch),
    ):
        yield


def _run_timed_guided_batch(
    surrogate: Surrogate, context: TimedContext, move_weights: MoveWeights, step_count: int
) -> tuple[IntArray, bool]:
    def run_first_stage(*arguments: object) -> IntArray:
        start_time = time.perf_counter()
        counts = surrogate.sampler.run(*arguments)
        context.record_steps("guided", step_count, start_time)
        return counts

    proxy = SimpleNamespace(
        sampler=SimpleNamespace(run=run_first_stage),
        begin_batch=surrogate.begin_batch,
        compute_log_ratio=surrogate.compute_log_ratio,
        accept_batch=surrogate.accept_batch,
    )
    return run_delayed_acceptance(proxy, context, move_weights, step_count)
