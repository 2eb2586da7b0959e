"""The glitch model, as the registry loads it."""

from chirpsieve.models.definition import ModelDefinition
from chirpsieve.models.glitch.initialization import GlitchInitializer
from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.glitch.moves import GlitchMove
from chirpsieve.models.glitch.state import GlitchPrior, GlitchState
from chirpsieve.models.glitch.summary import GlitchSummary

DEFINITION = ModelDefinition(
    state_type=GlitchState,
    prior_type=GlitchPrior,
    create_model=GlitchModel,
    create_moves=lambda model, _: [GlitchMove(model)],
    initializer=GlitchInitializer(),
    summary=GlitchSummary(),
)
