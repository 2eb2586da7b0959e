"""The arch model's strain and columns."""

from typing import override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.arches.prior import DetectorArchModel
from chirpsieve.models.arches.reference import compute_reference_arch_strain
from chirpsieve.models.arches.state import ArchesPrior, ArchesState
from chirpsieve.models.model import Columns, ConvergenceRole, StrainModel
from chirpsieve.models.setup import Setup
from chirpsieve_kernels.arrays import ComplexArray, FloatArray


class ArchesModel(StrainModel[ArchesState]):
    """Independent arches in each detector of `segment`, as `config` and `setup` define them."""

    name = "arches"

    def __init__(self, config: Config, segment: Segment, setup: Setup) -> None:
        self.segment, names = segment, segment.detectors
        self.prior: ArchesPrior = setup.priors[self.name]
        self.detector_models = {
            name: DetectorArchModel(config.arches, segment, index, setup.reference_psd)
            for index, name in enumerate(names)
        }
        self.integer_columns = tuple(
            f"{column}_{name}" for name in names for column in ("n_arches", "n_arch_parameters")
        )
        roles = {"n_arches": ConvergenceRole.COUNT, "arch_snr": ConvergenceRole.CONTINUOUS}
        self.monitored_columns = {
            f"{column}_{name}": role for name in names for column, role in roles.items()
        }

    @override
    def compute_strain(self, state: ArchesState) -> ComplexArray:
        models = self.detector_models.items()
        return np.array([model.compute_strain(state.arches[name]) for name, model in models])

    @override
    def compute_reference_strain(self, state: ArchesState) -> ComplexArray:
        strain, segment = np.zeros_like(self.segment.strain), self.segment
        for row, name in zip(strain, segment.detectors, strict=True):
            spectrum = compute_reference_arch_strain(state.arches[name], segment)
            spectrum = spectrum[segment.first_bin :]
            row[: spectrum.size] = spectrum[: segment.bin_count]
        return strain

    @override
    def compute_effective_dimension(self, state: ArchesState) -> float:
        return sum(state.arches[name].effective_dimension for name in self.segment.detectors)

    @override
    def extract_trace(self, state: ArchesState) -> FloatArray:
        """Each detector's number of arches in `state`."""
        return np.array([float(len(state.arches[x].tracks)) for x in self.segment.detectors])

    @override
    def compute_columns(self, state: ArchesState, snrs: FloatArray) -> Columns:
        columns: Columns = {}
        for name, snr in zip(self.segment.detectors, snrs, strict=True):
            arches = state.arches[name]
            columns[f"n_arches_{name}"], columns[f"arch_snr_{name}"] = len(arches.tracks), snr
            columns[f"n_arch_parameters_{name}"] = arches.parameter_count
        return columns
