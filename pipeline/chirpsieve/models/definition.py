"""All that the pipeline knows of a model. Each model's package exports one as `DEFINITION`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.initializer import Initializer
from chirpsieve.models.model import Model, Models
from chirpsieve.models.setup import Setup
from chirpsieve.models.summary import Summary
from chirpsieve.moves.protocol import Move


@dataclass(frozen=True, kw_only=True)
class ModelDefinition[M: Model[Any]]:
    """The parts of one model.

    Attributes:
        state_type: The class of its parameters, with `StoredAs` annotations.
        prior_type: The class of its entry in `Setup.priors`, likewise, or None.
        create_model: Builds its likelihood terms and prior.
        create_moves: Builds its moves, in scan order, from it and from all the run's models.
        initializer: Its part in initialisation.
        summary: Its part in the products.
    """

    state_type: type
    prior_type: type | None = None
    create_model: Callable[[Config, Segment, Setup], M]
    create_moves: Callable[[M, Models], Sequence[Move[Any]]]
    initializer: Initializer[Any, Any]
    summary: Summary
