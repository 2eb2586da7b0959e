"""What the sampler hands to the products."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import IntArray

type Status = Literal["converged", "unconverged", "unfinished"]


@dataclass(frozen=True)
class SamplingResult:
    """The cold chains' samples after warm-up.

    Attributes:
        samples: A structured array of all rows, ladder after ladder.
        draws: Thinned samples of all parameters, ladder after ladder.
        draw_ladders: The ladder of each draw.
        draw_sweeps: The sweep of each draw.
        refinement: The refinement of the fast likelihoods that passed the check.
        statistics: The sampler's entries in summary.json.
    """

    status: Status
    samples: np.ndarray
    draws: list[Parameters]
    draw_ladders: IntArray
    draw_sweeps: IntArray
    refinement: int
    statistics: dict[str, Any]
