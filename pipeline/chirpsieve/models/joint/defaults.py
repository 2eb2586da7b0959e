"""Resolves the models' automatic settings, and prepares data that suit their priors."""

from pathlib import Path

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader, Inputs
from chirpsieve.models.initializer import DefaultsContext
from chirpsieve.models.registry import get_definitions
from chirpsieve.parallel.executor import Executor


def resolve_inputs(
    config: Config,
    config_directory: Path,
    executor: Executor | None = None,
    resumed_config: Config | None = None,
) -> Inputs:
    """Read the data once, fill in what `config` omits, and validate every prior.

    Args:
        config: As the user gave it.
        config_directory: Where its relative paths start.
        executor: Runs the tasks of any search. With None, nothing is searched for.
        resumed_config: The config with which the run began, if it is being resumed.
    """
    initializers = [x.initializer for x in get_definitions(config.models).values()]
    max_duration = max(initializer.get_max_duration(config) for initializer in initializers)
    reader = InputReader(config_directory, max_duration, check_passband=resumed_config is None)
    context = DefaultsContext(reader, executor, resumed_config)
    for initializer in initializers:
        config = initializer.resolve_defaults(config, context)
    inputs = reader.prepare_inputs(config)
    for initializer in initializers:
        initializer.validate_prior(inputs.config, inputs.segment)
    return inputs
