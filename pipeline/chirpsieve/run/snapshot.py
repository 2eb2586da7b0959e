"""`chirpsieve products`: the products of a run as of its last checkpoint."""

import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from chirpsieve.data.inputs import InputReader
from chirpsieve.errors import InputError
from chirpsieve.io.directories import create_output_directory
from chirpsieve.io.lease import Lease
from chirpsieve.io.names import CHECKPOINT_FILE
from chirpsieve.models.registry import create_posterior
from chirpsieve.products.write import write_products
from chirpsieve.run.display import Display
from chirpsieve.run.resume import require_same_analysis
from chirpsieve.run.state import create_scheduler, load_run_state
from chirpsieve.sampler.statistics import collect_result
from chirpsieve.storage.checkpoint import CheckpointStore


def write_snapshot(
    directory: Path, output_directory: Path | None, config_directory: Path | None
) -> str:
    """Write the products of the run in `directory`, and return the status that they carry.

    Args:
        directory: The run's.
        output_directory: By default the run's, in which no job may then be working.
        config_directory: Where the config's relative paths start, if the inputs have moved.
    """
    if not CheckpointStore(directory).has_checkpoint():
        raise InputError(f"{directory}: holds no {CHECKPOINT_FILE}")
    output_directory = create_output_directory(output_directory or directory, directory)
    is_in_place = output_directory.resolve() == directory.resolve()
    with Display(), Lease(directory) if is_in_place else nullcontext():
        state = load_run_state(directory)
        assert state
        if state.progress.in_warmup or not state.samples.sweep_count:
            raise InputError(
                f"{directory}: its last checkpoint is from warm-up, so no sample counts yet"
            )
        config_directory = config_directory or state.config_directory
        inputs = InputReader(config_directory, check_passband=False).prepare_inputs(state.config)
        require_same_analysis(state, inputs, directory)
        posterior = create_posterior(state.config, state.segment, state.setup)
        result = collect_result(create_scheduler(state, posterior), posterior, state.revisions)
        write_products(
            output_directory,
            replace(inputs, segment=state.segment),
            state.setup,
            posterior,
            result,
            lambda: state.cpu_seconds + time.process_time(),
        )
    return result.status
