"""One rank's part of a ladder of tempered chains, and how it executes the scheduler's commands."""

from dataclasses import dataclass, field

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.models.initializer import StartContext
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.joint.scan import (
    Scan,
    adapt_moves,
    add_cheap_steps,
    estimate_scan_cost,
    initialize_tuning,
    run_scan,
)
from chirpsieve.models.joint.start import find_starting_point, is_better_start
from chirpsieve.models.joint.state import JointState
from chirpsieve.models.setup import Setup
from chirpsieve.moves.context import MoveContext
from chirpsieve.moves.protocol import Parameters
from chirpsieve.parallel.communicator import Communicator
from chirpsieve.rng import Stream, create_rng
from chirpsieve.sampler import tempering
from chirpsieve.sampler.chain import Chain
from chirpsieve.sampler.commands import (
    AdaptCommand,
    CheckCommand,
    InitializeCommand,
    LadderCommand,
    LadderResult,
    SampleCommand,
)
from chirpsieve_kernels.arrays import FloatArray

# A hot chain takes one sweep for this many of the cold chain's.
_COLD_SWEEPS_PER_HOT_SWEEP = 4
# On a very long segment it also skips scans, so as to pass over about this many bins per scan.
_HOT_BINS_PER_SCAN = 200_000


@dataclass
class Ladder:
    """The chains of ladder `index` that this rank owns.

    Attributes:
        temperature_indices: This rank's levels. Level 0 is the cold chain.
        communicator: The ranks that share the ladder. Its root owns level 0.
        chains: By temperature index. Empty before the first initialisation.
    """

    index: int
    temperature_indices: range
    communicator: Communicator
    config: Config
    setup: Setup
    posterior: JointPosterior
    chains: dict[int, Chain] = field(default_factory=dict)

    def execute_command(self, command: LadderCommand) -> LadderResult:
        """Execute `command`. All ranks of the ladder must call this."""
        result = LadderResult(self.index)
        match command:
            case InitializeCommand(attempt):
                result.has_restarted = self._initialize_chains(attempt)
            case AdaptCommand(refinement):
                self._adapt_chains(refinement)
            case SampleCommand():
                self._sample_chains(command, result)
            case CheckCommand(refinement, draws) if 0 in self.chains:
                self._restore_fiducial(refinement)
                errors = [self.posterior.compute_likelihood_errors(x) for x in draws[self.index]]
                result.likelihood_error = float(np.ptp(errors, axis=0).max())
        if 0 in self.chains and isinstance(command, InitializeCommand | AdaptCommand):
            result.cost = estimate_scan_cost(self.posterior, self.chains[0].parameters)
        result.statistics = {level: x.get_statistics() for level, x in self.chains.items()}
        return result

    def _initialize_chains(self, attempt: int) -> bool:
        """Start, or restart if a new search finds a better mode. Returns whether it did."""
        start: Parameters | None = self.communicator.broadcast(
            self._find_start(attempt) if 0 in self.temperature_indices else None
        )
        if start is None:
            return False
        self.posterior.set_fiducial(start, 0)
        betas = tempering.create_initial_betas(self.config.sampler.temperatures)
        for level in self.temperature_indices:
            rng = create_rng(self.config.sampler.seed, Stream.CHAIN, self.index, level, attempt)
            context = MoveContext(float(betas[level]), rng)
            initialize_tuning(self.posterior, context, start)
            self.chains[level] = Chain(context, start, reference_state=start, fiducial=start)
        return True

    def _find_start(self, attempt: int) -> Parameters | None:
        rng = create_rng(self.config.sampler.seed, Stream.INITIALIZATION, self.index, attempt)
        context = StartContext(self.config, self.posterior.fix_spectrum(), self.setup, rng)
        start = find_starting_point(context)
        if self.chains and not is_better_start(context, start, self.chains[0].parameters):
            return None
        return start

    def _restore_fiducial(self, refinement: int) -> None:
        """Every cache follows from the chains' state, so a resumed run matches an unbroken one."""
        self.posterior.set_fiducial(self.chains[self.temperature_indices[0]].fiducial, refinement)

    def _sample_chains(self, command: SampleCommand, result: LadderResult) -> None:
        self._restore_fiducial(command.refinement)
        posterior, sweeps_per_scan = self.posterior, command.sweeps_per_scan
        reference_state = self.chains[self.temperature_indices[0]].reference_state
        reference_power = posterior.evaluate_state(reference_state).residual_power
        states = {
            level: posterior.evaluate_state(chain.parameters, reference_power)
            for level, chain in self.chains.items()
        }
        parity_count = 2 if self.config.sampler.temperatures > 2 else 1
        hot_period = max(reference_power.size // _HOT_BINS_PER_SCAN, 1)
        hot_period = min(hot_period, _COLD_SWEEPS_PER_HOT_SWEEP)
        hot_sweeps = max(1, hot_period * sweeps_per_scan // _COLD_SWEEPS_PER_HOT_SWEEP)
        for first_sweep in command.sweeps[::sweeps_per_scan]:
            scan_index = first_sweep // sweeps_per_scan
            for level, chain in self.chains.items():
                if level and scan_index % hot_period:
                    continue
                sweep_count = hot_sweeps if level else sweeps_per_scan
                scan = run_scan(posterior, states[level], chain.context, sweep_count)
                states[level] = scan.end
                if command.in_warmup:
                    self._record_traces(chain, scan)
                if level == 0:
                    self._record_samples(command, first_sweep, scan, result)
            states = self._swap_states(states, reference_power, scan_index % parity_count)
        for level, chain in self.chains.items():
            chain.parameters = states[level].parameters

    def _record_traces(self, chain: Chain, scan: Scan) -> None:
        for parameters in [*(step.parameters for step in scan.steps), scan.end.parameters]:
            for name, state in parameters.items():
                trace = self.posterior.models[name].extract_trace(state)
                chain.traces.setdefault(name, []).append(trace)

    def _record_samples(
        self, command: SampleCommand, first_sweep: int, scan: Scan, result: LadderResult
    ) -> None:
        """Keep the state in which each sweep of `scan` began."""
        row = self.posterior.compute_row(scan.origin)
        for sweep, step in enumerate([None, *scan.steps], first_sweep):
            if sweep % command.row_stride == 0:
                result.rows.append(self.posterior.update_row(row, step) if step else row)
            if sweep % command.draw_stride == 0:
                result.draws.append({**scan.origin.parameters, **(step.parameters if step else {})})

    def _swap_states(
        self, states: dict[int, JointState], reference_power: FloatArray, parity: int
    ) -> dict[int, JointState]:
        """Propose swaps between the even pairs or the odd. Every rank makes the same decisions."""
        candidates = self._gather_levels(
            {
                level: tempering.SwapCandidate(
                    chain.context.beta,
                    tempering.compute_log_likelihood_ratio(states[level], reference_power),
                    chain.context.rng.random(),
                    states[level].parameters,
                    chain.has_visited_hottest,
                )
                for level, chain in self.chains.items()
            }
        )
        origins, hottest = list(range(len(candidates))), len(candidates) - 1
        for level in range(parity, hottest, 2):
            probability = tempering.compute_swap_probability(*candidates[level : level + 2])
            if candidates[level].uniform_draw < probability:
                origins[level], origins[level + 1] = level + 1, level
            if level in self.chains:
                self.chains[level].swap_probability_sum += probability
                self.chains[level].swap_attempts += 1
        swapped = {}
        for level, chain in self.chains.items():
            arrival = candidates[origins[level]]
            swapped[level] = states.get(origins[level]) or self.posterior.evaluate_state(
                arrival.parameters, reference_power
            )
            chain.round_trips += level == 0 and arrival.has_visited_hottest
            chain.has_visited_hottest = level > 0 and (
                arrival.has_visited_hottest or level == hottest
            )
        return swapped

    def _adapt_chains(self, refinement: int) -> None:
        traces = {
            level: {name: np.array(rows) for name, rows in chain.traces.items()}
            for level, chain in self.chains.items()
        }
        from_cold_chain = None
        if 0 in self.chains:
            from_cold_chain = self.chains[0].parameters, self.posterior.select_fiducial(traces[0])
        reference_state, fiducial = self.communicator.broadcast(from_cold_chain)
        statistics = self._gather_levels({k: x.get_statistics() for k, x in self.chains.items()})
        betas = tempering.adapt_betas(
            np.array([level.beta for level in statistics]),
            np.array([level.swap_rate for level in statistics[:-1]]),
        )
        self.posterior.set_fiducial(fiducial, refinement)
        for level, chain in self.chains.items():
            chain.reference_state, chain.fiducial = reference_state, fiducial
            chain.context.beta = float(betas[level])
            adapt_moves(self.posterior, chain.context, traces[level])
            add_cheap_steps(self.posterior, chain.context, chain.parameters)
            chain.reset_statistics()

    def _gather_levels[T](self, local: dict[int, T]) -> list[T]:
        """Every rank's `local` values, by temperature index."""
        return [value for part in self.communicator.allgather(local) for value in part.values()]
