"""Decides what the ladders do next: initialise, warm up, check the likelihoods, sample or stop."""

import logging
import math

import numpy as np

from chirpsieve.config.schema import SamplerConfig
from chirpsieve.models.thinning import thin_evenly
from chirpsieve.sampler.commands import (
    AdaptCommand,
    CheckCommand,
    InitializeCommand,
    LadderCommand,
    LadderResult,
    SampleCommand,
)
from chirpsieve.sampler.convergence import Diagnostics, compute_diagnostics
from chirpsieve.sampler.progress import FIRST_WINDOW_LENGTH, Action, Progress
from chirpsieve.sampler.result import Status
from chirpsieve.sampler.samples import Samples

log = logging.getLogger(__name__)

# Warm-up runs in adaptation windows that double in length. In scans:
_MIN_LAST_WINDOW, _MAX_WINDOW, _MAX_WARMUP = 64, 4096, 20_000
# The last window also holds this many sweeps, to fit the proposals to.
_MIN_HISTORY = 256
_WARMUP_R_HAT = 1.1
# Above this R-hat after a window of so many scans, every ladder searches again for a better mode.
_RESTART_R_HAT, _MIN_SCANS_BEFORE_RESTART = 1.3, 128
# Differences in ln L must agree with the reference likelihood's to this. Warm-up requires half of
# it, because a failure on the final samples discards them all.
LIKELIHOOD_TOLERANCE = 0.05
# A smaller error leaves the chains in equilibrium and their proposals valid.
_MAX_ERROR_WITHOUT_WARMUP = 0.5
_MAX_REFINEMENT = 10
_CHECKED_DRAWS, _MIN_CHECKED_PER_LADDER = 48, 8
# Convergence is assessed each time the samples have grown by this factor.
_ASSESSMENT_FACTOR = 1.1
# A chain's estimated microseconds in one command. Where rebuilding the caches is slow, a command
# takes at least this multiple of that time.
_COMMAND_TIME, _MIN_REBUILD_MULTIPLE = 400_000, 5
_MAX_SCANS_PER_COMMAND, _MAX_SWEEPS_PER_SCAN = 256, 32


class Scheduler:
    """A state machine on the master rank.

    Args:
        settings: The config's section.
        targets: The effective samples that each monitored column needs.
        progress: Updated in place. With `samples`, it is the whole state.
        samples: Updated in place.
    """

    def __init__(
        self, settings: SamplerConfig, targets: dict[str, int], progress: Progress, samples: Samples
    ) -> None:
        self.settings, self.targets = settings, targets
        self.progress, self.samples = progress, samples
        if not progress.in_warmup and not self._is_warmup_over():
            log.info(
                "max_sweeps had cut warm-up short. It continues, and the samples are discarded"
            )
            self._begin_window(2 * progress.window_length)
        elif self.status == "unconverged" and samples.sweep_count < settings.max_sweeps:
            progress.action = Action.SAMPLE  # a finished run whose limit or target was raised

    @property
    def status(self) -> Status:
        """Whether the run has finished, and if so whether it converged."""
        if self.progress.action != Action.STOP:
            return "unfinished"
        has_converged = self.progress.diagnostics.has_converged(self.targets)
        return "converged" if has_converged else "unconverged"

    def create_command(self) -> LadderCommand | None:
        """The next command for all ladders, or None if the run has finished."""
        progress, samples = self.progress, self.samples
        match progress.action:
            case Action.INITIALIZE:
                return InitializeCommand(progress.search_count)
            case Action.ADAPT:
                return AdaptCommand(progress.refinement)
            case Action.CHECK:
                count = max(_CHECKED_DRAWS // samples.ladder_count, _MIN_CHECKED_PER_LADDER)
                draws = [thin_evenly(ladder, count) for ladder in samples.draws]
                return CheckCommand(progress.refinement, draws)
            case Action.SAMPLE:
                stop = samples.sweep_count + progress.scans_per_command * progress.sweeps_per_scan
                return SampleCommand(
                    progress.refinement,
                    progress.in_warmup,
                    range(samples.sweep_count, min(stop, self._get_sweep_limit())),
                    progress.sweeps_per_scan,
                    samples.row_stride,
                    samples.draw_stride,
                )
            case Action.STOP:
                return None

    def process_results(self, command: LadderCommand, results: list[LadderResult]) -> None:
        """Take in every rank's `results` of `command`, and decide the next action."""
        self.progress.chain_statistics = [[] for _ in range(self.samples.ladder_count)]
        for result in results:
            self.progress.chain_statistics[result.ladder_index] += result.statistics.values()
        cold = [result for result in results if 0 in result.statistics]
        if costs := [result.cost for result in cold if result.cost]:
            self._set_command_length(*np.mean(costs, axis=0))
        match command:
            case InitializeCommand():
                self._finish_search([x.ladder_index for x in cold if x.has_restarted])
            case SampleCommand():
                rows, draws = [x.rows for x in cold], [x.draws for x in cold]
                target = self.settings.effective_samples
                self.samples.append_sweeps(len(command.sweeps), rows, draws, target)
                self._assess_samples()
            case AdaptCommand():
                self._finish_adaptation()
            case CheckCommand():
                errors = [result.likelihood_error for result in cold]
                self._finish_check(math.inf if any(map(math.isnan, errors)) else max(errors))

    def _set_command_length(self, sweeps: float, scan_time: float, rebuild_time: float) -> None:
        self.progress.sweeps_per_scan = _round_to_power_of_two(sweeps, _MAX_SWEEPS_PER_SCAN)
        scans = max(_COMMAND_TIME, _MIN_REBUILD_MULTIPLE * rebuild_time) / scan_time
        self.progress.scans_per_command = _round_to_power_of_two(scans, _MAX_SCANS_PER_COMMAND)

    def _get_sweep_limit(self) -> int:
        """The sweep at which the adaptation window, or else the sampling, ends."""
        progress = self.progress
        scans = math.ceil(self.settings.max_sweeps / progress.sweeps_per_scan)
        if progress.in_warmup:
            scans = min(progress.window_length, scans)
        return progress.sweeps_per_scan * scans

    def _begin_window(self, length: int) -> None:
        self.samples.clear()
        self.progress.action, self.progress.in_warmup = Action.SAMPLE, True
        self.progress.window_length = min(length, _MAX_WINDOW)

    def _finish_search(self, restarted: list[int]) -> None:
        progress = self.progress
        if restarted and progress.search_count:
            log.info("A new search found a better start for ladder(s) %s", restarted)
        progress.search_count += 1
        self._begin_window(FIRST_WINDOW_LENGTH if restarted else 2 * progress.window_length)

    def _assess_samples(self) -> None:
        progress, sweep_count = self.progress, self.samples.sweep_count
        at_limit = sweep_count >= self._get_sweep_limit()
        if not at_limit and (progress.in_warmup or sweep_count < progress.next_assessment):
            return
        progress.diagnostics = diagnostics = compute_diagnostics(self.samples, self.targets)
        if progress.in_warmup:
            progress.warmup_sweeps += sweep_count
            progress.warmup_scans += sweep_count // progress.sweeps_per_scan
            min_sweeps = max(_MIN_LAST_WINDOW * progress.sweeps_per_scan, _MIN_HISTORY)
            progress.warmup_converged = (
                sweep_count >= min_sweeps and diagnostics.max_r_hat < _WARMUP_R_HAT
            )
            highest = sorted(diagnostics.r_hat.items(), key=lambda item: -item[1])[:3]
            text = ", ".join(f"{name} {r_hat:.3f}" for name, r_hat in highest)
            log.debug("R-hat over %d sweeps: %s", sweep_count, text)
            progress.action = Action.ADAPT
            return
        if sweep_count >= progress.next_assessment:
            progress.next_assessment = math.ceil(_ASSESSMENT_FACTOR * sweep_count)
        if at_limit or diagnostics.has_converged(self.targets):
            progress.action = Action.CHECK

    def _is_warmup_over(self) -> bool:
        progress = self.progress
        at_limit = progress.warmup_sweeps >= self.settings.max_sweeps
        return progress.warmup_converged or at_limit or progress.warmup_scans >= _MAX_WARMUP

    def _finish_adaptation(self) -> None:
        progress = self.progress
        may_restart = progress.window_length >= _MIN_SCANS_BEFORE_RESTART
        if self._is_warmup_over():
            progress.action = Action.CHECK
        elif may_restart and progress.diagnostics.max_r_hat > _RESTART_R_HAT:
            progress.action = Action.INITIALIZE
        else:
            self._begin_window(2 * progress.window_length)

    def _finish_check(self, error: float) -> None:
        progress = self.progress
        progress.likelihood_error = error
        if error > LIKELIHOOD_TOLERANCE / (2 if progress.in_warmup else 1):
            if progress.refinement == _MAX_REFINEMENT:
                raise RuntimeError(
                    f"the fast likelihoods still differ from the reference one by {error:.3g}"
                )
            log.info("The fast likelihoods are off by %.3g in ln L: refining their grids", error)
            progress.refinement += 1
            if error < _MAX_ERROR_WITHOUT_WARMUP:
                progress.in_warmup = True  # the check repeats, and then sampling starts afresh
            else:
                self._begin_window(_MIN_LAST_WINDOW)
        elif progress.in_warmup:
            if not progress.warmup_converged:
                log.warning("The ladders do not yet agree, but warm-up has reached its limit")
            log.info(
                "Warm-up took %d sweeps; fast likelihoods agree to %.1g",
                progress.warmup_sweeps,
                error,
            )
            self.samples.clear()
            progress.action, progress.in_warmup = Action.SAMPLE, False
            progress.diagnostics = Diagnostics()
            progress.next_assessment = _MIN_LAST_WINDOW * progress.sweeps_per_scan
        else:
            progress.action = Action.STOP


def _round_to_power_of_two(value: float, maximum: int) -> int:
    return min(maximum, 2 ** max(0, round(math.log2(value))))
