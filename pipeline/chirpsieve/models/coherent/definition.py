"""The signal model, as the registry loads it."""

from typing import Any

from chirpsieve.models.coherent.initialization import SignalInitializer
from chirpsieve.models.coherent.model import SignalModel
from chirpsieve.models.coherent.moves import SignalMove
from chirpsieve.models.coherent.state import SignalPrior, SignalState
from chirpsieve.models.coherent.summary import SignalSummary
from chirpsieve.models.coherent.transfer import TransferMove
from chirpsieve.models.definition import ModelDefinition
from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.model import Models
from chirpsieve.moves.protocol import Move


def create_moves(model: SignalModel, models: Models) -> list[Move[Any]]:
    """The moves of `model`, with transfers if the glitch model is among `models`."""
    moves: list[Move[Any]] = [SignalMove(model)]
    if isinstance(glitch := models.get(GlitchModel.name), GlitchModel):
        moves.append(TransferMove(model, glitch))
    return moves


DEFINITION = ModelDefinition(
    state_type=SignalState,
    prior_type=SignalPrior,
    create_model=SignalModel,
    create_moves=create_moves,
    initializer=SignalInitializer(),
    summary=SignalSummary(),
)
