"""The contents of summary.json."""

from dataclasses import asdict
from typing import Any

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.models.intervals import compute_interval
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.result import Result
from chirpsieve.models.thinning import thin_evenly
from chirpsieve.products.flags import find_flags
from chirpsieve.products.model_summaries import (
    get_subtracted_summaries,
    get_summaries,
    iterate_registered_summaries,
)
from chirpsieve.products.residuals import MIN_P_VALUE, run_residual_tests
from chirpsieve.products.subtraction import get_complete_span, get_median_glitch
from chirpsieve.products.taper import compute_taper_snrs
from chirpsieve.sampler.convergence import R_HAT_LIMIT
from chirpsieve_kernels.arrays import FloatArray

_MAX_SNR_DRAWS = 199


def summarize_run(result: Result, config: Config, posterior: JointPosterior) -> dict[str, Any]:
    """All entries but the sampler's, for `result`, a run of `config` that sampled `posterior`."""
    summary: dict[str, Any] = {
        "name": config.name,
        "status": result.status,
        "flags": [],
        "samples": result.samples.size,
    } | result.summary
    for model_summary in get_summaries(result):
        _merge_entries(
            summary, model_summary.summarize(result, posterior.models[model_summary.name])
        )
    if result.median_glitches:
        snrs = zip(result.segment.detectors, _compute_glitch_snrs(result, posterior), strict=True)
        glitches = {detector: _summarize_glitch(result, detector, x) for detector, x in snrs}
        _merge_entries(summary, {"glitch": glitches})
    if result.injection:
        summary["injection"] = result.injection
    q_limits = (x.get_residual_q_max(config) for x in iterate_registered_summaries(result))
    summary["residual"] = run_residual_tests(
        result.segment,
        result.fair_draw_residual,
        result.fair_draw_psds,
        next(filter(None, q_limits)),
    )
    summary["flags"] = [asdict(flag) for flag in find_flags(result, config, summary)]
    return summary | {"limits": {"p_value": MIN_P_VALUE, "r_hat": R_HAT_LIMIT}}


def _merge_entries(target: dict[str, Any], entries: dict[str, Any]) -> None:
    """Add `entries` to `target`, recursively where both have a key."""
    for key, value in entries.items():
        if key in target:
            _merge_entries(target[key], value)
        else:
            target[key] = value


def _compute_glitch_snrs(result: Result, posterior: JointPosterior) -> FloatArray:
    """The SNR of the sum of the subtracted models, by detector and sample."""
    summaries = get_subtracted_summaries(result)
    if len(summaries) == 1:
        columns = [summaries[0].get_snrs(result, name) for name in result.segment.detectors]
        if all(column is not None for column in columns):
            return np.array(columns)
    models = [posterior.strain_models[summary.name] for summary in summaries]
    squared_snrs = []
    for draw in thin_evenly(result.draws, _MAX_SNR_DRAWS):
        glitch = sum(model.compute_strain(model.get_state(draw)) for model in models)
        weights = result.segment.compute_weights(posterior.compute_psd(draw))
        squared_snrs.append((weights * np.abs(glitch) ** 2).sum(axis=1))
    return np.sqrt(squared_snrs).T


def _summarize_glitch(result: Result, detector: str, snrs: FloatArray) -> dict[str, Any]:
    """The entry on all that is subtracted from `detector`, whose samples have the SNRs `snrs`."""
    segment, index = result.segment, result.segment.detectors.index(detector)
    presence = [x.get_presence(result, detector) for x in get_subtracted_summaries(result)]
    median, psd = get_median_glitch(result, detector), result.median_psds[index]
    start, end = get_complete_span(segment)
    return {
        "probability": float(np.mean(np.any(presence, axis=0))),
        "snr": compute_interval(snrs),
        "subtracted_snr": median.compute_snr(index, psd),
        "complete_span": [start, end],
        "snr_outside_span": compute_taper_snrs(median, index, psd),
    }
