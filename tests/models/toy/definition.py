from typing import ClassVar

import numpy as np

from chirpsieve.models.definition import ModelDefinition
from chirpsieve.models.initializer import Initializer
from chirpsieve.models.summary import SubtractedSummary
from chirpsieve.waveforms.reference import compute_reference_wavelet_strain

from .model import ToyModel, ToyState, create_state
from .moves import ToyMove


class ToyInitializer(Initializer):
    def create_prior(self, inputs, reference_psd, detector_fits):
        return None, create_state(inputs.config, inputs.segment, np.zeros(len(detector_fits)))


class ToySummary(SubtractedSummary[ToyState]):
    name = "toy"
    parameter_labels: ClassVar = {"toy_snr_H1": "Toy SNR in H1", "toy_snr_L1": "Toy SNR in L1"}

    def compute_padded_spectrum(self, state, segment, detector, padding, bin_count):
        frequencies = np.arange(bin_count) / (segment.duration + 2 * padding)
        wavelets = state.wavelets[detector] + np.array([padding, 0, 0, 0, 0])
        return compute_reference_wavelet_strain(wavelets, frequencies)


DEFINITION = ModelDefinition(
    state_type=ToyState,
    create_model=ToyModel,
    create_moves=lambda model, _: [ToyMove(model)],
    initializer=ToyInitializer(),
    summary=ToySummary(),
)
