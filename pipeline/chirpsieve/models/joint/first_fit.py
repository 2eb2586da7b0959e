"""The fit that all ladders share: each detector's spectrum and transients, and their priors."""

from functools import partial
from typing import Any

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import Inputs
from chirpsieve.data.off_source import OffSourcePsd
from chirpsieve.data.segment import Segment
from chirpsieve.models.initializer import DetectorFit
from chirpsieve.models.registry import get_definitions
from chirpsieve.models.setup import Setup
from chirpsieve.models.wavelets.prior import NO_WAVELETS
from chirpsieve.parallel.executor import Executor, run_serially
from chirpsieve.rng import Stream, create_rng
from chirpsieve_kernels.arrays import FloatArray


def create_setup(inputs: Inputs, executor: Executor = run_serially) -> Setup:
    """Fit the data in `inputs`, with one task of `executor` for each detector.

    No template is fitted yet. Wavelets hold the signal too, which keeps it out of the spectrum.
    """
    config, segment = inputs.config, inputs.segment
    fit_detector = partial(_fit_detector, config, segment, inputs.given_psd)
    fits = executor([partial(fit_detector, *item) for item in enumerate(inputs.off_source_psds)])
    reference_psd = np.array([psd for psd, _ in fits])
    priors, initial_parameters = {}, {}
    for name, definition in get_definitions(config.models).items():
        detector_fits = {
            detector: parts[name]
            for detector, (_, parts) in zip(segment.detectors, fits, strict=True)
        }
        prior, state = definition.initializer.create_prior(inputs, reference_psd, detector_fits)
        if prior is not None:
            priors[name] = prior
        if state is not None:
            initial_parameters[name] = state
    return Setup(reference_psd, priors, initial_parameters)


def _fit_detector(
    config: Config,
    segment: Segment,
    given_psd: FloatArray | None,
    index: int,
    off_source_psd: OffSourcePsd,
) -> tuple[FloatArray, dict[str, Any]]:
    """The reference PSD (1/Hz) of detector `index`, and each model's result for that detector."""
    psds = np.ones(segment.frequency_mask.shape) if given_psd is None else given_psd
    rng = create_rng(config.sampler.seed, Stream.SETUP, index)
    fit = DetectorFit(config, segment, index, off_source_psd, rng, psds, NO_WAVELETS)
    definitions = get_definitions(config.models)
    # The spectrum goes first, since the other models whiten with it.
    names = sorted(definitions, key=lambda name: not getattr(config, name).fits_psd)
    parts = {name: definitions[name].initializer.fit_detector(fit) for name in names}
    return fit.psds[index], parts
