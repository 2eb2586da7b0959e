"""The binary's automatic settings, calibration prior and starting points."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import override

import numpy as np
from numpy.random import Generator

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import Inputs
from chirpsieve.data.segment import Segment
from chirpsieve.models.binary import defaults, revision
from chirpsieve.models.binary.aligned_likelihood import AlignedLikelihood
from chirpsieve.models.binary.annealing import anneal_aligned, anneal_extrinsic, anneal_harmonic
from chirpsieve.models.binary.model import BinaryModel
from chirpsieve.models.binary.search import TemplateSearch, Trigger
from chirpsieve.models.binary.search_data import create_bases
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import (
    CHIRP_MASS,
    DISTANCE,
    IN_PLANE_1,
    IN_PLANE_2,
    TIME,
    BinaryState,
    CalibrationPrior,
)
from chirpsieve.models.initializer import DefaultsContext, Initializer, StartContext, StartStage
from chirpsieve.models.revision import Revision, RevisionContext
from chirpsieve.models.wavelets.sampling import compute_wavelet_strain
from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

_NAME = BinaryModel.name
# Triggers whose significance is within this of the best are annealed too, up to a total count.
_RIVAL_MARGIN, _MAX_TRIGGERS = 30.0, 3
_MIN_COINCIDENT_SNR = 5.0


class BinaryInitializer(Initializer[CalibrationPrior, BinaryState]):
    """Searches with aligned-spin (2, 2) templates, and then anneals the full waveform."""

    start_stage = StartStage.MATCHED_FILTER

    @override
    def get_max_duration(self, config: Config) -> float:
        return defaults.get_max_duration(config)

    @override
    def resolve_defaults(self, config: Config, context: DefaultsContext) -> Config:
        return defaults.resolve_defaults(config, context)

    @override
    def describe_settings(self, given: Config, resolved: Config) -> list[str]:
        if "chirp_mass" not in given.cbc.model_fields_set:
            return [
                "binary: the run will search for the chirp mass, and derive again from it the "
                "segment, rate and prior that the config leaves out"
            ]
        low, high = resolved.cbc.chirp_mass
        return [f"binary: {resolved.cbc.approximant}, chirp mass {low:g} to {high:g}"]

    @override
    def validate_prior(self, config: Config, segment: Segment) -> None:
        BinarySpace(config.cbc, segment).validate_prior()

    @override
    def create_prior(
        self, inputs: Inputs, reference_psd: FloatArray, detector_fits: Mapping[str, None]
    ) -> tuple[CalibrationPrior, None]:
        return CalibrationPrior(inputs.calibration_priors), None

    @override
    def propose_starts(
        self, context: StartContext, starts: Iterable[Parameters]
    ) -> Iterator[Parameters]:
        model = aligned = _get_model(context)
        if not model.space.is_aligned_dominant_mode:
            config = context.config.model_copy(update={_NAME: model.space.aligned_space.settings})
            aligned = BinaryModel(config, model.segment, context.setup)
        for start in starts:
            for trigger in _select_triggers(context, aligned):
                glitches = [compute_wavelet_strain(x, model.segment) for x in trigger.glitches]
                strain = model.segment.strain - glitches
                # The full waveform is fitted before any wavelet is, or wavelets would take the
                # precession and the higher modes.
                source = _fit_aligned(aligned, trigger, strain, context.rng)
                if model is not aligned:
                    source = _add_precession(model.space, source, context.rng)
                    source = _anneal_source(model, source, strain, context.rng)
                yield {**start, _NAME: BinaryState(source, model.calibration.get_central_rows())}

    @override
    def refine_start(self, context: StartContext, start: Parameters) -> Parameters | None:
        model, strain = _get_model(context), context.compute_residual(start, keep=_NAME)
        source = _anneal_source(model, start[_NAME].source, strain, context.rng)
        return {**start, _NAME: replace(start[_NAME], source=source)}

    @override
    def propose_revisions(self, context: RevisionContext) -> Iterable[Revision]:
        return revision.propose_revisions(context) if _NAME in context.config.models else ()


def _get_model(context: StartContext) -> BinaryModel:
    model = context.posterior.models[_NAME]
    assert isinstance(model, BinaryModel)
    return model


def _select_triggers(context: StartContext, aligned: BinaryModel) -> list[Trigger]:
    """The search's best trigger in the prior of `aligned`, and its closest distinct rivals."""
    space = aligned.space
    time_range = space.lower_bounds[TIME], space.upper_bounds[TIME]
    bases = create_bases(space.segment, context.setup, time_range)
    triggers = TemplateSearch(space, aligned.reference_weights, bases).find_triggers(context.rng)
    best, *others = triggers
    rivals = [x for x in others if x.significance > best.significance - _RIVAL_MARGIN]
    # Wavelets that outscore an aligned template may hold precession or higher modes, so the most
    # coincident trigger is also tried with none of the nearby wavelets subtracted.
    coincident = max(triggers, key=lambda trigger: trigger.coincident_snr)
    if coincident.coincident_snr > _MIN_COINCIDENT_SNR:
        pairs = zip(coincident.glitches, bases, strict=True)
        distant = [min(glitch, basis.fixed, key=len) for glitch, basis in pairs]
        rivals.insert(0, replace(coincident, glitches=distant))
    selected = [best]
    for trigger in rivals:
        if not any(_is_same_mode(trigger, other) for other in selected):
            selected.append(trigger)
    return selected[:_MAX_TRIGGERS]


def _is_same_mode(first: Trigger, second: Trigger) -> bool:
    """Whether annealing would take both triggers to the same fit."""
    return (
        abs(first.source[TIME] - second.source[TIME]) < 0.02
        and abs(np.log(first.source[CHIRP_MASS] / second.source[CHIRP_MASS])) < 0.1
        and list(map(len, first.glitches)) == list(map(len, second.glitches))
    )


def _fit_aligned(
    model: BinaryModel, trigger: Trigger, strain: ComplexArray, rng: Generator
) -> FloatArray:
    """The source of `trigger`, fitted to `strain` with one sky position and orientation."""
    space, source = model.space, trigger.source.copy()
    model.set_fiducial(BinaryState(source), 0)
    likelihood = model.likelihood
    assert isinstance(likelihood, AlignedLikelihood)
    distance = source[DISTANCE] * np.sqrt(likelihood.squared_snr / max(trigger.squared_snr, 1))
    source[DISTANCE] = np.clip(
        distance, 1.001 * space.lower_bounds[DISTANCE], 0.999 * space.upper_bounds[DISTANCE]
    )
    source = anneal_extrinsic(likelihood, source, trigger.squared_snr, strain, rng)
    return _anneal_source(model, source, strain, rng)


def _add_precession(space: BinarySpace, aligned: FloatArray, rng: Generator) -> FloatArray:
    """The source `aligned` in `space`, with in-plane spins too small to lose the signal."""
    source = space.draw_uniform(rng)
    source[: TIME + 1] = aligned
    source[[IN_PLANE_1, IN_PLANE_2]] *= 0.2
    return source


def _anneal_source(
    model: BinaryModel, source: FloatArray, strain: ComplexArray, rng: Generator
) -> FloatArray:
    model.set_fiducial(BinaryState(source), 0)
    if isinstance(model.likelihood, AlignedLikelihood):
        return anneal_aligned(model.likelihood, source, strain, rng)
    return anneal_harmonic(model.likelihood, source, strain, rng)
