"""Builds a run's result from its samples. No later product needs the models' likelihoods."""

from dataclasses import replace
from typing import Any

from chirpsieve.data.inputs import Inputs
from chirpsieve.models.intervals import CREDIBLE_LEVELS
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.model import StrainModel
from chirpsieve.models.result import Reconstruction, Result
from chirpsieve.models.setup import Setup
from chirpsieve.moves.protocol import Parameters
from chirpsieve.products.model_summaries import get_subtracted_summaries
from chirpsieve.products.quantiles import compute_pointwise_quantiles
from chirpsieve.products.subtraction import PROTECTED_SPANS_KEY, create_subtraction
from chirpsieve.products.summary import summarize_run
from chirpsieve.products.whitening import Whitener, choose_sample_count
from chirpsieve.sampler.result import SamplingResult
from chirpsieve.storage.result import get_versions
from chirpsieve_kernels.arrays import ComplexArray


def assemble_result(
    inputs: Inputs, setup: Setup, posterior: JointPosterior, sampling_result: SamplingResult
) -> Result:
    """Evaluate the draws of `sampling_result` with `posterior`, and summarise the run.

    `inputs` and `setup` are recorded in the result.
    """
    segment, draws = inputs.segment, sampling_result.draws
    # Any draw chosen independently of its values is fair; the last is farthest from warm-up.
    posterior.set_fiducial(draws[-1], sampling_result.refinement)
    fair_draw_psds = posterior.compute_psd(draws[-1]).copy()
    psd_band = fair_draw_psds * compute_pointwise_quantiles(
        draws, lambda draw: posterior.compute_psd(draw) / fair_draw_psds, CREDIBLE_LEVELS
    )
    whitener = Whitener(segment, psd_band[1], choose_sample_count(segment))
    result = Result(
        status=sampling_result.status,
        config=inputs.config.model_dump(mode="json"),
        summary={},
        versions=get_versions(),
        checksums=inputs.checksums,
        injection=inputs.injection,
        segment=segment,
        setup=setup,
        samples=sampling_result.samples,
        draws=draws,
        draw_ladders=sampling_result.draw_ladders,
        draw_sweeps=sampling_result.draw_sweeps,
        psd_band=psd_band,
        fair_draw_psds=fair_draw_psds,
        whitened=whitener.whiten(segment.strain),
        reconstructions={
            name: _reconstruct_strain(model, draws, whitener)
            for name, model in posterior.strain_models.items()
        },
        median_glitches={},
    )
    summaries = get_subtracted_summaries(result)
    spans = [span for x in summaries for span in x.find_protected_spans(result, posterior)]
    result = replace(result, summary={PROTECTED_SPANS_KEY: spans})
    result = replace(result, median_glitches=_compute_median_glitches(result) if summaries else {})
    summary = summarize_run(result, inputs.config, posterior)
    return replace(result, summary=summary | sampling_result.statistics)


def _reconstruct_strain(
    model: StrainModel[Any], draws: list[Parameters], whitener: Whitener
) -> Reconstruction:
    states = [model.get_state(draw) for draw in draws]
    band = compute_pointwise_quantiles(
        states, lambda state: whitener.whiten(model.compute_strain(state)), CREDIBLE_LEVELS
    )
    return Reconstruction(band, model.compute_strain(states[-1]).copy())


def _compute_median_glitches(result: Result) -> dict[str, ComplexArray]:
    return {
        name: create_subtraction(result, name).compute_median(result.draws, psd).spectrum
        for name, psd in zip(result.segment.detectors, result.median_psds, strict=True)
    }
