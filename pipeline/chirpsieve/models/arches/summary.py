"""The arches' part in the products."""

from typing import Any, override

import numpy as np

from chirpsieve.data.segment import Segment
from chirpsieve.models.arches.reference import compute_reference_arch_strain
from chirpsieve.models.arches.state import ArchesState
from chirpsieve.models.intervals import compute_interval
from chirpsieve.models.model import Model
from chirpsieve.models.result import Result
from chirpsieve.models.summary import ComponentCount, Row, SubtractedSummary
from chirpsieve_kernels.arrays import BoolArray, ComplexArray

# Each interval's key in summary.json, and its column without the detector's name.
_COLUMN_PREFIXES = {"count": "n_arches", "snr": "arch_snr", "parameters": "n_arch_parameters"}


class ArchesSummary(SubtractedSummary[ArchesState]):
    """Each detector's arches: their number, their SNR and their subtraction."""

    name = "arches"
    color_index = 3
    component = "arch"

    @override
    def summarize(self, result: Result, model: Model[Any]) -> dict[str, Any]:
        return {
            "arches": {x: self._summarize_detector(result, x) for x in result.segment.detectors}
        }

    @override
    def list_counts(self, result: Result) -> list[ComponentCount]:
        return [
            ComponentCount(
                subject=detector,
                component=self.component,
                samples=result.samples[f"n_arches_{detector}"],
                cap=result.config["arches"]["max_arches"],
                cap_key="arches.max_arches",
            )
            for detector in result.segment.detectors
        ]

    @override
    def create_detector_rows(self, result: Result) -> list[Row]:
        entries = result.summary["arches"].values()
        return [
            ["Arches, median", *(f"{entry['count']['median']:.0f}" for entry in entries)],
            ["SNR of the arches", *(entry["snr"] for entry in entries)],
        ]

    @override
    def compute_padded_spectrum(
        self, state: ArchesState, segment: Segment, detector: str, padding: float, bin_count: int
    ) -> ComplexArray:
        # The window stays applied, since no data constrain an arch beyond it.
        return compute_reference_arch_strain(state.arches[detector], segment, padding)

    @override
    def is_present(self, state: ArchesState, detector: str) -> bool:
        return len(state.arches[detector].tracks) > 0

    @override
    def get_presence(self, result: Result, detector: str) -> BoolArray:
        return result.samples[f"n_arches_{detector}"] > 0

    def _summarize_detector(self, result: Result, detector: str) -> dict[str, Any]:
        return {"probability": float(np.mean(self.get_presence(result, detector)))} | {
            key: compute_interval(result.samples[f"{prefix}_{detector}"])
            for key, prefix in _COLUMN_PREFIXES.items()
        }
