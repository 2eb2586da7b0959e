"""The glitch model's birth proposals and starting points."""

from collections.abc import Iterable, Iterator, Mapping
from typing import override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import Inputs
from chirpsieve.data.segment import Segment
from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.glitch.revision import propose_revisions
from chirpsieve.models.glitch.state import BirthProposal, GlitchPrior, GlitchState
from chirpsieve.models.initializer import DetectorFit, Initializer, StartContext
from chirpsieve.models.revision import Revision, RevisionContext
from chirpsieve.models.wavelets.fitter import WaveletFitter, create_fitters
from chirpsieve.models.wavelets.prior import get_time_range
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import FloatArray

# Births aim at the first fit's wavelets, and at this many peaks of its residual.
_RESIDUAL_PEAK_COUNT = 24


class GlitchInitializer(Initializer[GlitchPrior, GlitchState]):
    """Fits wavelets greedily: first to all excess power, then to the residual of each start."""

    @override
    def validate_prior(self, config: Config, segment: Segment) -> None:
        get_time_range(config.glitch, segment)

    @override
    def fit_detector(self, fit: DetectorFit) -> tuple[BirthProposal, FloatArray]:
        strain = fit.segment.strain[fit.index]
        fitter = WaveletFitter(fit.config.glitch, fit.segment, fit.index, fit.weights)
        fit.wavelets = fitter.fit_wavelets(strain, fit.rng, fit.wavelets)
        residual = strain - compute_wavelet_strain(fit.wavelets, fit.segment)
        weights = fitter.compute_birth_weights(strain) + fitter.compute_birth_weights(residual)
        peaks = fitter.tiling.find_peaks(residual, fitter.weights, _RESIDUAL_PEAK_COUNT)
        births = BirthProposal(fitter.tiling.rows, weights, np.vstack([fit.wavelets[:, :3], peaks]))
        return births, fit.wavelets

    @override
    def create_prior(
        self,
        inputs: Inputs,
        reference_psd: FloatArray,
        detector_fits: Mapping[str, tuple[BirthProposal, FloatArray]],
    ) -> tuple[GlitchPrior, GlitchState]:
        return (
            GlitchPrior({name: births for name, (births, _) in detector_fits.items()}),
            GlitchState({name: wavelets for name, (_, wavelets) in detector_fits.items()}),
        )

    @override
    def propose_starts(
        self, context: StartContext, starts: Iterable[Parameters]
    ) -> Iterator[Parameters]:
        segment = context.posterior.segment
        fitters = create_fitters(context.config.glitch, segment, context.setup.reference_psd)
        for start in starts:
            residual = context.compute_residual(start, keep=GlitchModel.name)
            # From no wavelets, so that none holds what another model now fits.
            wavelets = {
                name: fitter.fit_wavelets(strain, context.rng)
                for (name, fitter), strain in zip(fitters.items(), residual, strict=True)
            }
            yield {**start, GlitchModel.name: GlitchState(wavelets)}

    @override
    def propose_revisions(self, context: RevisionContext) -> Iterable[Revision]:
        model = context.posterior.models.get(GlitchModel.name)
        return propose_revisions(context, model) if isinstance(model, GlitchModel) else ()
