"""The hooks through which a model takes part in initialisation, in the order of their calls."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar

from numpy.random import Generator

from chirpsieve.config.schema import Config
from chirpsieve.data.inputs import InputReader, Inputs
from chirpsieve.data.off_source import OffSourcePsd
from chirpsieve.data.segment import Segment
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.revision import Revision, RevisionContext
from chirpsieve.models.setup import Setup
from chirpsieve.moves.protocol import Parameters
from chirpsieve.parallel.executor import Executor
from chirpsieve_kernels.arrays import ComplexArray, FloatArray


@dataclass(frozen=True)
class DefaultsContext:
    """What a model may use to resolve automatic settings.

    Attributes:
        reader: The source of the data.
        executor: Runs a search's tasks. None forbids searching, as in `chirpsieve check`.
        resumed_config: The config with which the run began, if it is being resumed.
    """

    reader: InputReader
    executor: Executor | None
    resumed_config: Config | None


@dataclass
class DetectorFit:
    """The first fit of one detector, which the models update in turn, the spectrum's first.

    Attributes:
        index: The detector's index in `segment`.
        psds: The reference PSD (1/Hz) by detector and bin. Only row `index` is meaningful.
        wavelets: Rows (t0, f0, Q, A, phi) that fit all transient power, the signal's too.
    """

    config: Config
    segment: Segment
    index: int
    off_source_psd: OffSourcePsd
    rng: Generator
    psds: FloatArray
    wavelets: FloatArray

    @property
    def weights(self) -> FloatArray:
        """The inner product's weights under the reference PSD, by bin."""
        return self.segment.compute_weights(self.psds)[self.index]


@dataclass(frozen=True)
class StartContext:
    """One ladder's search for a starting point. `posterior` has the reference PSD, held fixed."""

    config: Config
    posterior: JointPosterior
    setup: Setup
    rng: Generator

    def compute_residual(self, start: Parameters, keep: str) -> ComplexArray:
        """The data (strain / Hz) less every model of `start` but `keep`, by detector and bin."""
        self.posterior.set_fiducial(start, 0)
        return self.posterior.evaluate_state(start).compute_residual(keep=[keep])

    def get_move[M](self, move_type: type[M]) -> M:
        """The posterior's move of class `move_type`."""
        return next(move for move in self.posterior.moves if isinstance(move, move_type))


class StartStage(IntEnum):
    """The order in which models propose starting points."""

    MATCHED_FILTER = 0
    FIT_RESIDUAL = 1
    REPLACE_COMPONENTS = 2
    ADD_ALTERNATIVES = 3


class Initializer[Prior, State]:
    """By default every hook does nothing. `create_prior` or `propose_starts` must give a state."""

    start_stage: ClassVar[StartStage] = StartStage.FIT_RESIDUAL

    def get_max_duration(self, config: Config) -> float:
        """The longest segment (s) that `resolve_defaults` may ask for with `config`, or 0."""
        return 0.0

    def resolve_defaults(self, config: Config, context: DefaultsContext) -> Config:
        """`config` with the automatic settings that it omits, found through `context`."""
        return config

    def describe_settings(self, given: Config, resolved: Config) -> list[str]:
        """Lines for `chirpsieve check`, on the config as `given` and as `resolved`."""
        return []

    def validate_prior(self, config: Config, segment: Segment) -> None:
        """Raise InputError if the prior in `config` does not suit `segment`."""

    def fit_detector(self, fit: DetectorFit) -> Any:
        """Update `fit`, and return what `create_prior` needs of it. This may run on any rank."""
        return None

    def create_prior(
        self, inputs: Inputs, reference_psd: FloatArray, detector_fits: Mapping[str, Any]
    ) -> tuple[Prior | None, State | None]:
        """Return the model's entries in `Setup.priors` and `Setup.initial_parameters`.

        Args:
            inputs: The config and the conditioned data.
            reference_psd: In 1/Hz, by detector and bin.
            detector_fits: What `fit_detector` returned, by detector name.
        """
        return None, None

    def propose_starts(
        self, context: StartContext, starts: Iterable[Parameters]
    ) -> Iterable[Parameters]:
        """Complete, change or add to the `starts` that earlier stages proposed for `context`."""
        return starts

    def refine_start(self, context: StartContext, start: Parameters) -> Parameters | None:
        """An improvement on `start`, the best proposed for `context`, to be scored beside it."""
        return None

    def propose_revisions(self, context: RevisionContext) -> Iterable[Revision]:
        """Changes to settings that `context` shows to be wrong. Unfitted models are asked too."""
        return ()
