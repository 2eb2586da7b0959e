"""Reviews a run's automatic settings, and revises those that the fit shows to be wrong.

A review is a function of the run's state alone, so it repeats exactly after a resume and on any
number of ranks. A revised run starts again, since its posterior is another one.
"""

import logging
from collections.abc import Iterator
from pathlib import Path

from chirpsieve.config.load import replace_value, validate_config
from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import Inputs
from chirpsieve.errors import InputError
from chirpsieve.models.joint.defaults import resolve_inputs
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.registry import MODEL_PACKAGES, get_definitions
from chirpsieve.models.revision import Revision, RevisionContext
from chirpsieve.models.thinning import thin_evenly
from chirpsieve.parallel.executor import Executor
from chirpsieve.products.taper import propose_longer_segment
from chirpsieve.sampler.progress import Action
from chirpsieve.storage.run_state import RunState

log = logging.getLogger(__name__)

# Shorter adaptation windows still show how the chains started.
_MIN_REVIEWED_SWEEPS = 128
_REVIEWED_DRAWS = 6
_MAX_AGREEING_R_HAT = 1.3
_MAX_REVISIONS_PER_KEY = 3


def is_review_due(state: RunState) -> bool:
    """Whether `state` is at the end of an adaptation window, or of sampling."""
    progress = state.progress
    is_final = progress.action == Action.CHECK and not progress.in_warmup
    is_long_enough = state.samples.sweep_count >= _MIN_REVIEWED_SWEEPS
    return is_long_enough and (is_final or progress.action == Action.ADAPT)


def revise_inputs(state: RunState, posterior: JointPosterior, executor: Executor) -> Inputs | None:
    """The inputs of `state` with revised settings, or None if its settings stand.

    The revisions are logged and appended to `state.revisions`. `posterior` evaluates the draws,
    and `executor` runs the tasks of any search.
    """
    if state.revisions is None:
        return None
    config, inputs = state.config, None
    for revision in list(_propose_revisions(state, posterior, executor)):
        if not _is_allowed(revision, state, config):
            continue
        try:
            inputs = _apply_revision(revision, config, state.given_keys, state.config_directory)
        except InputError as error:
            log.debug("Cannot revise %s: %s", ", ".join(revision.settings), error)
            continue
        config = inputs.config
        changes = "; ".join(f"{key} = {value}" for key, value in revision.settings.items())
        log.info("Revising the automatic settings, because %s: %s", revision.reason, changes)
        state.revisions.append({"reason": revision.reason, "settings": revision.settings})
    return inputs


def _propose_revisions(
    state: RunState, posterior: JointPosterior, executor: Executor
) -> Iterator[Revision]:
    samples, draws = None, [state.setup.initial_parameters]
    if state.samples.sweep_count:
        samples = state.samples.create_table(posterior.integer_columns)
        draws = thin_evenly([x for ladder in state.samples.draws for x in ladder], _REVIEWED_DRAWS)
        posterior.set_fiducial(draws[-1], state.progress.refinement)
    agree = state.progress.diagnostics.max_r_hat < _MAX_AGREEING_R_HAT
    context = RevisionContext(state.config, state.setup, posterior, samples, draws, executor, agree)
    for definition in get_definitions(MODEL_PACKAGES).values():
        yield from definition.initializer.propose_revisions(context)
    yield from propose_longer_segment(context)


def _is_allowed(revision: Revision, state: RunState, config: Config) -> bool:
    """Whether it changes `config`, in keys that are automatic and not yet revised too often."""
    tree, earlier = config.model_dump(mode="json"), state.revisions or []
    changed = tree
    for key, value in revision.settings.items():
        count = sum(key in entry["settings"] for entry in earlier)
        if key in state.given_keys or count >= _MAX_REVISIONS_PER_KEY:
            return False
        changed = replace_value(changed, key, value)
    return changed != tree


def _apply_revision(
    revision: Revision, config: Config, given_keys: list[str], config_directory: Path
) -> Inputs:
    tree = config.model_dump(mode="json")
    band_keys = [f"detectors.{name}.{x}" for name in config.detectors for x in ("f_low", "f_high")]
    for key in (*revision.derived_keys, *band_keys, "segment.f_low"):
        if key not in given_keys:
            tree = replace_value(tree, key, None)
    for key, value in revision.settings.items():
        tree = replace_value(tree, key, value)
    return resolve_inputs(validate_config(tree), config_directory)
