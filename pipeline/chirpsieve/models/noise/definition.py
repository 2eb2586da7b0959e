"""The noise model, as the registry loads it."""

from chirpsieve.models.definition import ModelDefinition
from chirpsieve.models.noise.initialization import NoiseInitializer
from chirpsieve.models.noise.model import NoiseModel
from chirpsieve.models.noise.moves import NoiseMove
from chirpsieve.models.noise.state import NoisePrior, NoiseState
from chirpsieve.models.noise.summary import NoiseSummary

DEFINITION = ModelDefinition(
    state_type=NoiseState,
    prior_type=NoisePrior,
    create_model=NoiseModel,
    create_moves=lambda model, _: [NoiseMove(model)],
    initializer=NoiseInitializer(),
    summary=NoiseSummary(),
)
