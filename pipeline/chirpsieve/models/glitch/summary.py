"""The glitch wavelets' part in the products."""

from typing import Any, override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.glitch.coherent_power import find_coherent_power
from chirpsieve.models.glitch.state import GlitchState
from chirpsieve.models.intervals import compute_interval
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.model import Model
from chirpsieve.models.result import Result
from chirpsieve.models.summary import (
    ComponentCount,
    ProtectedSpan,
    ResidualTest,
    Row,
    SubtractedSummary,
)
from chirpsieve.models.thinning import thin_evenly
from chirpsieve_kernels.arrays import BoolArray, ComplexArray, FloatArray
from chirpsieve_kernels.wavelets.overlaps import compute_wavelet_strain

_COHERENCE_DRAWS = 9


class GlitchSummary(SubtractedSummary[GlitchState]):
    """Each detector's wavelets: their number, their subtraction, and advice on excess power."""

    name = "glitch"
    color_index = 1
    component = "wavelet"
    component_label = "wavelets"

    @override
    def summarize(self, result: Result, model: Model[Any]) -> dict[str, Any]:
        counts = self.list_counts(result)
        return {"glitch": {x.subject: {"wavelets": compute_interval(x.samples)} for x in counts}}

    @override
    def list_counts(self, result: Result) -> list[ComponentCount]:
        return [self._get_count(result, detector) for detector in result.segment.detectors]

    @override
    def get_residual_q_max(self, config: Config) -> float:
        return config.glitch.q_max

    @override
    def get_residual_advice(self, result: Result, detector: str, test: ResidualTest) -> str | None:
        if test != "excess_power":
            return None
        if self.name not in result.config["models"]:
            return "add glitch to models"
        if flag := self._get_count(result, detector).check_cap():
            return flag.advice
        return "look at the Q-scans; if the excess is long-lived, raise glitch.q_max"

    @override
    def create_detector_rows(self, result: Result) -> list[Row]:
        entries = result.summary["glitch"].values()
        return [["Wavelets, median", *(f"{x['wavelets']['median']:.0f}" for x in entries)]]

    @override
    def compute_padded_spectrum(
        self, state: GlitchState, segment: Segment, detector: str, padding: float, bin_count: int
    ) -> ComplexArray:
        wavelets = state.wavelets[detector] + np.array([padding, 0, 0, 0, 0])
        return compute_wavelet_strain(wavelets, 0, bin_count, segment.duration + 2 * padding)

    @override
    def find_protected_spans(
        self, result: Result, posterior: JointPosterior
    ) -> list[ProtectedSpan]:
        draws, origin = thin_evenly(result.draws, _COHERENCE_DRAWS), result.segment.start
        return [
            ProtectedSpan(start=origin + x.start, end=origin + x.end, snr=x.snr)
            for x in find_coherent_power(posterior, draws, min_fraction=0.5)
        ]

    @override
    def exclude_span(self, state: GlitchState, start: float, end: float) -> GlitchState:
        return GlitchState(
            {name: x[(x[:, 0] < start) | (x[:, 0] > end)] for name, x in state.wavelets.items()}
        )

    @override
    def is_present(self, state: GlitchState, detector: str) -> bool:
        return len(state.wavelets[detector]) > 0

    @override
    def get_presence(self, result: Result, detector: str) -> BoolArray:
        return self._get_count(result, detector).samples > 0

    @override
    def get_snrs(self, result: Result, detector: str) -> FloatArray:
        return result.samples[f"glitch_snr_{detector}"]

    def _get_count(self, result: Result, detector: str) -> ComponentCount:
        cap = result.config["glitch"]["max_wavelets"]
        return ComponentCount(
            subject=detector,
            component=self.component,
            samples=result.samples[f"n_wavelets_{detector}"],
            cap=cap,
            cap_key="glitch.max_wavelets",
            caption=f"A glitch has at most {cap}.",
        )
