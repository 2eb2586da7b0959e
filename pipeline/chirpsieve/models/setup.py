"""What initialisation fixes from the data before any chain starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import FloatArray


@dataclass(frozen=True)
class Setup:
    """Shared by all ladders, and stored in checkpoints, so that a resumed run keeps its priors.

    Attributes:
        reference_psd: The PSD (1/Hz), by detector and bin, under which priors measure SNRs. With
            no model of the spectrum it is the given PSD, and the likelihood uses it too.
        priors: By model name, the typed, data-dependent parts of its prior and of its fixed
            proposals.
        initial_parameters: A first fit, for the models that have one before the ladders' searches.
    """

    reference_psd: FloatArray
    priors: Mapping[str, Any]
    initial_parameters: Parameters
