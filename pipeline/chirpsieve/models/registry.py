"""The list of models, and the joint posterior of those that a config names."""

from collections.abc import Collection
from importlib import import_module
from typing import Any

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.definition import ModelDefinition
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.setup import Setup

# Each model's package, by its name in the config. The order is that of the Gibbs scan and of the
# posterior's columns.
MODEL_PACKAGES = {
    "cbc": "binary",
    "signal": "coherent",
    "glitch": "glitch",
    "arches": "arches",
    "noise": "noise",
}


def get_definitions(names: Collection[str]) -> dict[str, ModelDefinition[Any]]:
    """The definitions of the models in `names`, in scan order. No other model is imported."""
    return {
        name: import_module(f"chirpsieve.models.{package}.definition").DEFINITION
        for name, package in MODEL_PACKAGES.items()
        if name in names
    }


def create_posterior(config: Config, segment: Segment, setup: Setup) -> JointPosterior:
    """The posterior of the models in `config`, given the data in `segment` and `setup`."""
    definitions = get_definitions(config.models)
    models = {name: x.create_model(config, segment, setup) for name, x in definitions.items()}
    moves = [
        move for name, x in definitions.items() for move in x.create_moves(models[name], models)
    ]
    return JointPosterior(segment, models, moves, setup.reference_psd)
