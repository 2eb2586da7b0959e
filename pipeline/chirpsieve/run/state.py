"""The state with which a job begins: a new run's, or a checkpoint's."""

import logging
from pathlib import Path
from typing import Any

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import Inputs
from chirpsieve.errors import InputError
from chirpsieve.io.names import CHECKPOINT_FILE, RESULT_FILE
from chirpsieve.models.joint.first_fit import create_setup
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.registry import create_posterior
from chirpsieve.parallel.executor import Executor
from chirpsieve.run.resume import require_same_analysis
from chirpsieve.run.revision import revise_inputs
from chirpsieve.sampler.convergence import assign_targets
from chirpsieve.sampler.layout import get_default_ladder_count
from chirpsieve.sampler.progress import Progress
from chirpsieve.sampler.samples import Samples
from chirpsieve.sampler.scheduler import Scheduler
from chirpsieve.storage.checkpoint import CheckpointStore
from chirpsieve.storage.codec import decode_run_state
from chirpsieve.storage.result import get_versions
from chirpsieve.storage.run_state import RunState

log = logging.getLogger(__name__)


def load_run_state(directory: Path) -> RunState | None:
    """The state in the newest valid checkpoint in `directory`, or None if there is none."""
    records = CheckpointStore(directory).load_records()
    return decode_run_state(records[0]) if records else None


def validate_run_directory(
    inputs: Inputs, saved: RunState | None, directory: Path, rank_count: int
) -> None:
    """Refuse a `directory` whose `saved` state or results are not those of `inputs`.

    It also sets the config's number of ladders, by default to fill `rank_count` ranks.
    """
    settings = inputs.config.sampler
    if saved:
        settings.ladders = settings.ladders or saved.config.sampler.ladders
        require_same_analysis(saved, inputs, directory)
    elif (directory / RESULT_FILE).exists():
        raise InputError(
            f"{directory}: holds results but no {CHECKPOINT_FILE}; use a new directory"
        )
    default_count = get_default_ladder_count(rank_count, settings.temperatures)
    settings.ladders = settings.ladders or default_count


def create_state(
    inputs: Inputs,
    given_keys: list[str],
    config_directory: Path,
    rank_count: int,
    executor: Executor,
) -> tuple[RunState, Inputs]:
    """A new run, and its inputs after any revision.

    Args:
        inputs: The config and the data.
        given_keys: The config keys that the user set.
        config_directory: Where the config's relative paths start.
        rank_count: For the log.
        executor: Runs the tasks of the first fit.
    """
    state = _fit_inputs(inputs, given_keys, config_directory, [], rank_count, executor)
    posterior = create_posterior(state.config, state.segment, state.setup)
    return restart_if_revised(state, posterior, rank_count, executor) or (state, inputs)


def restart_if_revised(
    state: RunState, posterior: JointPosterior, rank_count: int, executor: Executor
) -> tuple[RunState, Inputs] | None:
    """A new start and its inputs if a review of `state` revises its settings, or else None.

    `posterior` is that of `state`. `rank_count` and `executor` are as for `create_state`.
    """
    restart, cpu_seconds = None, state.cpu_seconds
    # Each new first fit is reviewed too, which costs far less than a warm-up.
    while inputs := revise_inputs(state, posterior, executor):
        state = _fit_inputs(
            inputs, state.given_keys, state.config_directory, state.revisions, rank_count, executor
        )
        state.cpu_seconds, restart = cpu_seconds, (state, inputs)
        posterior = create_posterior(state.config, state.segment, state.setup)
    return restart


def _fit_inputs(
    inputs: Inputs,
    given_keys: list[str],
    config_directory: Path,
    revisions: list[dict[str, Any]] | None,
    rank_count: int,
    executor: Executor,
) -> RunState:
    config = inputs.config
    assert config.sampler.ladders
    _log_analysis("Starting", config, rank_count)
    return RunState(
        config,
        given_keys,
        config_directory,
        inputs.fingerprints,
        get_versions(),
        inputs.segment,
        create_setup(inputs, executor),
        Progress(),
        Samples(config.sampler.ladders),
        revisions,
    )


def restore_state(state: RunState, inputs: Inputs, rank_count: int) -> RunState:
    """The saved `state`, to be continued with the config of `inputs` on `rank_count` ranks."""
    _log_analysis("Resuming", inputs.config, rank_count)
    versions = get_versions()
    if changes := [
        f"{name} {saved} is now {versions.get(name)}"
        for name, saved in state.versions.items()
        if saved != versions.get(name)
    ]:
        log.warning(
            "The samples stay valid, but will differ from an unbroken run's: %s", "; ".join(changes)
        )
    state.config, state.versions = inputs.config, versions
    return state


def create_scheduler(state: RunState, posterior: JointPosterior) -> Scheduler:
    """The scheduler that continues `state`, with targets for the columns of `posterior`."""
    settings = state.config.sampler
    targets = assign_targets(posterior.monitored_columns, settings.effective_samples)
    return Scheduler(settings, targets, state.progress, state.samples)


def _log_analysis(verb: str, config: Config, rank_count: int) -> None:
    settings = config.sampler
    assert settings.ladders
    log.info(
        "%s %s: %s in %s, %g s; %d ladders of %d temperatures on %d rank(s), with %s",
        verb,
        config.name,
        " + ".join(config.models),
        ", ".join(f"{name} ({x.f_low:g}-{x.f_high:g} Hz)" for name, x in config.detectors.items()),
        config.segment.duration,
        settings.ladders,
        settings.temperatures,
        rank_count,
        get_versions()["instruction_set"],
    )
    if (idle_count := rank_count - settings.ladders * settings.temperatures) > 0:
        log.warning("%d rank(s) have no chain and will be idle", idle_count)
