"""The binary's part in the products."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.models.binary.cosmology import COSMOLOGY, compute_source_frame
from chirpsieve.models.binary.parameters import PARAMETER_LABELS, compute_derived_parameters
from chirpsieve.models.binary.prior_edges import find_prior_edge_flags
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.intervals import compute_interval
from chirpsieve.models.model import Model
from chirpsieve.models.result import Result
from chirpsieve.models.summary import Flag, Summary, Table
from chirpsieve_kernels.arrays import FloatArray


class BinarySummary(Summary):
    """The binary's parameters in both frames, its SNR, and flags on its prior's edges."""

    name = "cbc"
    label = "binary"
    color_index = 0
    parameter_labels = PARAMETER_LABELS
    parameter_note = (
        "Masses are in the detector frame unless marked. "
        f"Redshifts assume the {COSMOLOGY} cosmology."
    )
    corner_parameters = (
        "chirp_mass",
        "mass_ratio",
        "chi_eff",
        "chi_p",
        "lambda_tilde",
        "luminosity_distance",
        "theta_jn",
    )
    corner_note = "The chirp mass is in the detector frame."
    sky_columns = ("ra", "dec")
    trace_columns = ("chirp_mass",)
    centered_columns = ("geocent_time",)

    @override
    def summarize(self, result: Result, model: Model[Any]) -> dict[str, Any]:
        samples = result.samples
        intervals = {name: compute_interval(samples[name]) for name in model.monitored_columns}
        if np.ptp(lambda_tilde := compute_derived_parameters(samples)["lambda_tilde"]) > 0:
            intervals["lambda_tilde"] = compute_interval(lambda_tilde)
        snrs = [samples[f"{detector}_optimal_snr"] for detector in result.segment.detectors]
        return {
            "binary": intervals,
            "network_snr": compute_interval(np.linalg.norm(snrs, axis=0)),
            "source_frame": {"cosmology": COSMOLOGY}
            | {name: compute_interval(x) for name, x in compute_source_frame(samples).items()},
        }

    @override
    def find_flags(self, result: Result, config: Config) -> Iterable[Flag]:
        return find_prior_edge_flags(result.samples, BinarySpace(config.cbc, result.segment))

    @override
    def get_parameter_samples(self, result: Result) -> dict[str, FloatArray]:
        samples = {name: result.samples[name] for name in result.columns}
        samples |= compute_derived_parameters(samples) | compute_source_frame(samples)
        return {x: samples[x] for x in PARAMETER_LABELS if np.ptp(samples.get(x, 0)) > 0}

    @override
    def get_injected_values(self, result: Result) -> dict[str, float]:
        if not result.injection:
            return {}
        values = {"chi_p": 0.0} | result.injection | compute_derived_parameters(result.injection)
        values |= compute_source_frame(values)
        return {name: float(value) for name, value in values.items() if name in PARAMETER_LABELS}

    @override
    def get_end_time(self, result: Result) -> float:
        return float(np.median(result.samples["geocent_time"]))

    @override
    def describe_settings(self, result: Result) -> str:
        return f"with {result.config['cbc']['approximant']}"

    @override
    def create_table(self, result: Result) -> Table | None:
        if not (table := super().create_table(result)):
            return None
        truth = [f"{result.injection['network_snr']:.1f}"] if result.injection else []
        snr_row = ["Network SNR", result.summary["network_snr"], *truth]
        return replace(table, rows=[*table.rows, snr_row])
