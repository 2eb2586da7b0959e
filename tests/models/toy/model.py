from dataclasses import dataclass
from typing import Annotated

import numpy as np

from chirpsieve.models.model import ConvergenceRole, StrainModel
from chirpsieve.models.stored import StoredAs
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain
from chirpsieve_kernels.arrays import FloatArray


@dataclass(frozen=True)
class ToyState:
    """`wavelets` holds one row (t0, f0, Q, A, phi) by detector name."""

    wavelets: Annotated[dict[str, FloatArray], StoredAs("toy/{detector}")]


def create_state(config, segment, amplitudes):
    shape = segment.trigger_offset, config.toy.frequency, config.toy.q
    rows = [np.array([[*shape, amplitude, 0.0]]) for amplitude in amplitudes]
    return ToyState(dict(zip(segment.detectors, rows, strict=True)))


class ToyModel(StrainModel[ToyState]):
    name = "toy"

    def __init__(self, config, segment, setup):
        self.config, self.segment = config, segment
        self.monitored_columns = {
            f"toy_snr_{name}": ConvergenceRole.CONTINUOUS for name in segment.detectors
        }

    def compute_strain(self, state):
        wavelets, frequencies = state.wavelets.values(), self.segment.frequencies
        return np.array([compute_reference_wavelet_strain(rows, frequencies) for rows in wavelets])

    compute_reference_strain = compute_strain

    def extract_trace(self, state):
        return np.empty(0)

    def compute_columns(self, state, snrs):
        return dict(zip(self.monitored_columns, snrs, strict=True))
