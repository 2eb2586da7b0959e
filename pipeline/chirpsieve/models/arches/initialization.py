"""The arch model's birth sites and starting points."""

from collections.abc import Iterable, Mapping
from typing import override

from chirpsieve.data.inputs import Inputs
from chirpsieve.models.arches.fitter import ArchFitter
from chirpsieve.models.arches.model import ArchesModel
from chirpsieve.models.arches.state import NO_ARCHES, ArchesPrior, ArchesState
from chirpsieve.models.glitch.model import GlitchModel
from chirpsieve.models.glitch.state import GlitchState
from chirpsieve.models.initializer import DetectorFit, Initializer, StartContext, StartStage
from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import FloatArray


class ArchesInitializer(Initializer[ArchesPrior, ArchesState]):
    """Starts with no arches, and replaces wavelets by arches where those score better."""

    start_stage = StartStage.REPLACE_COMPONENTS

    @override
    def fit_detector(self, fit: DetectorFit) -> FloatArray:
        fitter = ArchFitter(fit.config, fit.segment, fit.index, fit.psds)
        return fitter.find_birth_sites(fit.segment.strain[fit.index], fit.rng)

    @override
    def create_prior(
        self, inputs: Inputs, reference_psd: FloatArray, detector_fits: Mapping[str, FloatArray]
    ) -> tuple[ArchesPrior, ArchesState]:
        no_arches = ArchesState(dict.fromkeys(detector_fits, NO_ARCHES))
        return ArchesPrior(dict(detector_fits)), no_arches

    @override
    def propose_starts(
        self, context: StartContext, starts: Iterable[Parameters]
    ) -> list[Parameters]:
        starts, segment, rng = list(starts), context.posterior.segment, context.rng
        strains = [context.compute_residual(start, keep=GlitchModel.name) for start in starts]
        wavelets = [dict(start[GlitchModel.name].wavelets) for start in starts]
        arches = {}
        for index, name in enumerate(segment.detectors):
            fitter = ArchFitter(context.config, segment, index, context.setup.reference_psd)
            # All starts share the arches of the first, since that fit is expensive.
            arches[name] = fitter.fit_arches(strains[0][index], wavelets[0][name], rng)
            if len(arches[name].tracks):
                arch_strain = fitter.model.compute_strain(arches[name])
                for fit, strain in zip(wavelets, strains, strict=True):
                    fit[name] = fitter.wavelet_fitter.fit_wavelets(strain[index] - arch_strain, rng)
        return [
            {**start, GlitchModel.name: GlitchState(fit), ArchesModel.name: ArchesState(arches)}
            for start, fit in zip(starts, wavelets, strict=True)
        ]
