import numpy as np
import pytest

from chirpsieve.config.schema import SamplerConfig
from chirpsieve.models.joint.scan import CostEstimate
from chirpsieve.models.model import ConvergenceRole
from chirpsieve.sampler.chain import ChainStatistics
from chirpsieve.sampler.commands import (
    AdaptCommand,
    CheckCommand,
    InitializeCommand,
    LadderResult,
    SampleCommand,
)
from chirpsieve.sampler.convergence import SECONDARY_TARGET, assign_targets, compute_diagnostics
from chirpsieve.sampler.progress import Progress
from chirpsieve.sampler.samples import Samples
from chirpsieve.sampler.scheduler import LIKELIHOOD_TOLERANCE, Scheduler

TARGETS = {"x": 300, "constant": 100}


def assess_values(values):
    rows = np.stack([values, 0 * values], axis=2)
    samples = Samples(len(values), values.shape[1], column_names=list(TARGETS), rows=rows)
    diagnostics = compute_diagnostics(samples, TARGETS)
    return diagnostics, diagnostics.has_converged(TARGETS)


def draw_noise(ladder_count, row_count):
    return np.random.default_rng(0).standard_normal((ladder_count, row_count))


def test_the_columns_with_the_highest_role_get_the_full_target():
    roles = {"count": ConvergenceRole.COUNT, "snr": ConvergenceRole.CONTINUOUS}
    assert assign_targets(roles, 500) == {"count": SECONDARY_TARGET, "snr": 500}
    targets = assign_targets(roles | {"mass": ConvergenceRole.SOURCE}, 500)
    assert targets == {"count": SECONDARY_TARGET, "snr": SECONDARY_TARGET, "mass": 500}


def test_independent_samples_converge_once_there_are_enough():
    assert not assess_values(draw_noise(2, 100))[1]
    diagnostics, has_converged = assess_values(draw_noise(2, 400))
    assert has_converged
    assert list(diagnostics.r_hat) == ["x"]


def test_repeated_rows_count_once():
    assert not assess_values(np.repeat(draw_noise(2, 100), 10, axis=1))[1]


def test_ladders_of_different_widths_have_not_converged():
    diagnostics, has_converged = assess_values(draw_noise(2, 2000) * [[1], [2.5]])
    assert diagnostics.effective_samples["x"] > TARGETS["x"]
    assert not diagnostics.outlier_ladders
    assert not has_converged


def test_one_outlier_among_many_ladders_is_found_though_r_hat_hides_it():
    values = draw_noise(64, 400)
    values[17] += 1
    diagnostics, has_converged = assess_values(values)
    assert diagnostics.max_r_hat < 1.05
    assert diagnostics.outlier_ladders == [17]
    assert not has_converged


def run_scheduler(state, max_sweeps, errors=(), offset=0.0):
    """Answer a scheduler's commands with independent draws. Returns it, and the commands.

    The second ladder is shifted by `offset` until it has searched again.
    """
    scheduler = Scheduler(SamplerConfig(max_sweeps=max_sweeps), TARGETS, *state)
    rng, errors, commands = np.random.default_rng(max_sweeps), iter(errors), []
    while command := scheduler.create_command():
        commands.append(command)
        results = [LadderResult(i, {0: ChainStatistics(1.0, {}, 0, 0, 0)}) for i in range(2)]
        error = next(errors, 0.0) if isinstance(command, CheckCommand) else 0.0
        for index, result in enumerate(results):
            result.likelihood_error, result.has_restarted = error, True
            if isinstance(command, InitializeCommand | AdaptCommand):
                result.cost = CostEstimate(1, 1e4, 0)
            if isinstance(command, SampleCommand):
                values = rng.normal(index * offset, size=len(command.sweeps))
                result.rows = [{"x": x, "constant": 1} for x in values]
                result.draws = [{}] * len(values)
        if isinstance(command, InitializeCommand) and command.attempt:
            offset = 0.0
        scheduler.process_results(command, results)
    return scheduler, commands


def create_state():
    return Progress(), Samples(2)


def count_sweeps_after_adaptation(commands):
    last = max(i for i, command in enumerate(commands) if isinstance(command, AdaptCommand))
    return sum(len(x.sweeps) for x in commands[last:] if isinstance(x, SampleCommand))


def test_only_sweeps_after_warmup_count():
    scheduler, commands = run_scheduler(create_state(), 10_000)
    assert scheduler.status == "converged"
    assert scheduler.samples.sweep_count == count_sweeps_after_adaptation(commands) < 500


def test_a_small_error_discards_the_samples_and_refines_without_another_warmup():
    errors = [LIKELIHOOD_TOLERANCE, 0.0, 2 * LIKELIHOOD_TOLERANCE]
    scheduler, commands = run_scheduler(create_state(), 10_000, errors)
    checks = [i for i, command in enumerate(commands) if isinstance(command, CheckCommand)]
    assert [commands[i].refinement for i in checks] == [0, 1, 1, 2, 2]
    assert not any(isinstance(command, AdaptCommand) for command in commands[checks[0] :])
    kept = commands[checks[3] + 1 : checks[4]]
    assert scheduler.samples.sweep_count == sum(len(command.sweeps) for command in kept)


@pytest.mark.parametrize("error", [1.0, np.nan])
def test_a_large_error_discards_the_samples_refines_and_warms_up_again(error):
    scheduler, commands = run_scheduler(create_state(), 10_000, errors=[0.0, error])
    assert commands[-1].refinement == 1
    assert scheduler.samples.sweep_count == count_sweeps_after_adaptation(commands)


def test_ladders_that_keep_disagreeing_search_again():
    for offset, expected_attempts in ((0, [0]), (5, [0, 1])):
        scheduler, commands = run_scheduler(create_state(), 10_000, offset=offset)
        assert [
            x.attempt for x in commands if isinstance(x, InitializeCommand)
        ] == expected_attempts
        assert scheduler.status == "converged"


def test_a_higher_limit_continues_a_warmup_that_was_cut_short():
    state = create_state()
    assert run_scheduler(state, 16)[0].status == "unconverged"
    assert not run_scheduler(state, 16)[1]
    scheduler, commands = run_scheduler(state, 10_000)
    assert scheduler.progress.warmup_converged
    assert scheduler.samples.sweep_count == count_sweeps_after_adaptation(commands)
