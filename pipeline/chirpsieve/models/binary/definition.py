"""The binary, as the registry loads it."""

from typing import Any

from chirpsieve.models.binary.aligned_move import AlignedMove
from chirpsieve.models.binary.harmonic_move import HarmonicMove
from chirpsieve.models.binary.initialization import BinaryInitializer
from chirpsieve.models.binary.model import BinaryModel
from chirpsieve.models.binary.state import BinaryState, CalibrationPrior
from chirpsieve.models.binary.summary import BinarySummary
from chirpsieve.models.definition import ModelDefinition
from chirpsieve.models.model import Models
from chirpsieve.moves.protocol import Move


def create_moves(model: BinaryModel, models: Models) -> list[Move[Any]]:
    """The move that suits the approximant of `model`. It needs none of the other `models`."""
    return [AlignedMove(model) if model.space.is_aligned_dominant_mode else HarmonicMove(model)]


DEFINITION = ModelDefinition(
    state_type=BinaryState,
    prior_type=CalibrationPrior,
    create_model=BinaryModel,
    create_moves=create_moves,
    initializer=BinaryInitializer(),
    summary=BinarySummary(),
)
