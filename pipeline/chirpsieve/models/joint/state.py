"""The parameters of all models, with the strains and the PSD that follow from them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.models.joint.likelihood import compute_power
from chirpsieve.models.model import SpectrumModel, StrainModel
from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import ComplexArray, FloatArray


@dataclass(frozen=True)
class JointState:
    """A point of the joint posterior. Arrays are indexed by detector and bin.

    A strain is computed on first use, so consecutive moves of one model compute it once. A state
    must not be used after the models' fiducial states have changed.

    Attributes:
        spectrum_model: None if the PSD is fixed.
        psd: In 1/Hz.
        weights: The inner product's weights under `psd`.
        reference_power: |r0|^2 of the ladder's reference residual, which tempers the spectrum.
            None stands for this state's own residual.
        strains: Those strains (1/Hz) that have been computed, by model name.
    """

    segment: Segment
    strain_models: Mapping[str, StrainModel[Any]]
    spectrum_model: SpectrumModel[Any] | None
    parameters: Parameters
    psd: FloatArray
    weights: FloatArray
    reference_power: FloatArray | None
    strains: dict[str, ComplexArray]

    def get_strain(self, name: str) -> ComplexArray:
        """The strain (1/Hz) of the model `name`."""
        if name not in self.strains:
            self.strains[name] = self.strain_models[name].compute_strain(self.parameters[name])
        return self.strains[name]

    def compute_residual(self, keep: Collection[str] = ()) -> ComplexArray:
        """The data (strain / Hz) less the strain of every model that is not in `keep`."""
        residual = self.segment.strain
        for name in self.strain_models:
            if name not in keep:
                residual = residual - self.get_strain(name)
        return residual

    @cached_property
    def residual_power(self) -> FloatArray:
        """|r|^2 of the data less all models."""
        return compute_power(self.compute_residual())

    def compute_tempered_power(self, beta: float) -> FloatArray:
        """The |r|^2 whose likelihood is L(r | S)^`beta` L(r0 | S)^(1 - `beta`)."""
        if self.reference_power is None:
            return self.residual_power
        return beta * self.residual_power + (1 - beta) * self.reference_power

    def compute_misfit(self) -> float:
        """Half the residual's squared norm: the part of -ln L that the transients change."""
        return float(np.sum(self.weights * self.residual_power) / 2)

    def update(self, changes: Parameters) -> Self:
        """The state with `changes` to some models. It shares the other models' strains."""
        if not changes:
            return self
        strains = {name: x for name, x in self.strains.items() if name not in changes}
        psd, weights = self.psd, self.weights
        if self.spectrum_model and self.spectrum_model.name in changes:
            psd = self.spectrum_model.compute_psd(self.spectrum_model.get_state(changes))
            weights = self.segment.compute_weights(psd)
        parameters = {**self.parameters, **changes}
        updated = replace(self, parameters=parameters, psd=psd, weights=weights, strains=strains)
        if "residual_power" in vars(self) and self.strain_models.keys().isdisjoint(changes):
            vars(updated)["residual_power"] = self.residual_power
        return updated
