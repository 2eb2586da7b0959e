"""The arch model, as the registry loads it."""

from chirpsieve.models.arches.initialization import ArchesInitializer
from chirpsieve.models.arches.model import ArchesModel
from chirpsieve.models.arches.moves import ArchesMove
from chirpsieve.models.arches.state import ArchesPrior, ArchesState
from chirpsieve.models.arches.summary import ArchesSummary
from chirpsieve.models.definition import ModelDefinition

DEFINITION = ModelDefinition(
    state_type=ArchesState,
    prior_type=ArchesPrior,
    create_model=ArchesModel,
    create_moves=lambda model, _: [ArchesMove(model)],
    initializer=ArchesInitializer(),
    summary=ArchesSummary(),
)
