"""The hooks through which a model takes part in the products.

Every rank imports the summaries, so they declare what to show and draw nothing. A hook that takes
no `Config` also runs on stored results, whose config may lack the keys of later releases.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypedDict

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.intervals import Interval, compute_interval, typeset_value
from chirpsieve.models.joint.posterior import JointPosterior
from chirpsieve.models.model import Model
from chirpsieve.models.result import Result
from chirpsieve_kernels.arrays import BoolArray, ComplexArray, FloatArray, IntArray

COHERENT_FLAG_KIND = "coherent_power"
# A count is flagged if more than this fraction of its samples are at the cap.
_MAX_FRACTION_AT_CAP = 0.01

type ResidualTest = Literal["excess_power", "anderson_darling"]
# A row of a table in the report: its label, then cells of text or intervals.
type Row = Sequence[str | Interval]


@dataclass(frozen=True)
class Table:
    """A table in the report."""

    header: Sequence[str]
    rows: Sequence[Row]


@dataclass(frozen=True)
class Flag:
    """A warning about a result. The field names are the keys in summary.json.

    Attributes:
        subject: A parameter, a detector or a model.
        advice: What to change in the config.
    """

    kind: str
    subject: str
    message: str
    advice: str

    def __str__(self) -> str:
        return f"{self.message}. What to change: {self.advice}"


class ProtectedSpan(TypedDict):
    """Coherent power with network `snr`, from GPS `start` to `end`, as summary.json lists it."""

    start: float
    end: float
    snr: float


@dataclass(frozen=True, kw_only=True)
class ComponentCount:
    """The number of components in each sample of a variable-dimension model.

    Attributes:
        subject: The detector or the model that the components belong to.
        component: The name of one component, such as "wavelet".
        cap: The largest count that the prior allows.
        cap_key: The config key that sets `cap`.
        caption: A sentence for the report's histogram of counts; None omits this count from it.
    """

    subject: str
    component: str
    samples: IntArray
    cap: int
    cap_key: str
    caption: str | None = None

    def check_cap(self) -> Flag | None:
        """A flag if the cap truncates the posterior."""
        if (fraction := np.mean(self.samples >= self.cap)) <= _MAX_FRACTION_AT_CAP:
            return None
        message = (
            f"{self.subject}'s {self.component} count is at its cap of {self.cap} "
            f"in {fraction:.0%} of the samples"
        )
        return Flag(f"{self.component}_cap", self.subject, message, f"raise {self.cap_key}")


class Summary:
    """A model's part in the products. A subclass must set `name`; all else has a default.

    Attributes:
        name: The model's name in the config's `models`.
        color_index: Of its strain, in the figures' palette.
        parameter_labels: The parameters of its table and of comparisons, with their labels.
        parameter_note: A note under tables of those parameters.
        corner_note: A note in the caption of their corner plot.
        sky_columns: The columns of its right ascension and declination (rad), if it has them.
        trace_columns: Columns whose traces are always drawn.
        centered_columns: Columns whose traces are drawn relative to their medians.
    """

    name: ClassVar[str]
    color_index: ClassVar[int] = 4
    parameter_labels: ClassVar[Mapping[str, str]] = {}
    parameter_note: ClassVar[str] = ""
    corner_note: ClassVar[str] = ""
    sky_columns: ClassVar[tuple[str, str] | None] = None
    trace_columns: ClassVar[tuple[str, ...]] = ()
    centered_columns: ClassVar[tuple[str, ...]] = ()

    @property
    def label(self) -> str:
        """What the figures and the report call the model, in lower case."""
        return self.name

    @property
    def corner_parameters(self) -> Sequence[str]:
        """The keys of `parameter_labels` that the corner plot shows."""
        return tuple(self.parameter_labels)

    def summarize(self, result: Result, model: Model[Any]) -> dict[str, Any]:
        """Entries to merge into summary.json: by default, intervals of what `model` monitors."""
        intervals = {x: compute_interval(result.samples[x]) for x in model.monitored_columns}
        return {self.name: intervals} if intervals else {}

    def list_counts(self, result: Result) -> Sequence[ComponentCount]:
        """The model's numbers of components in `result`, which are checked against their caps."""
        return ()

    def find_flags(self, result: Result, config: Config) -> Iterable[Flag]:
        """Warnings on `result`, a run of `config`, other than those of `list_counts`."""
        return ()

    def get_residual_q_max(self, config: Config) -> float | None:
        """The highest Q of the excess-power test, if the model's section of `config` sets it.

        Models that were not fitted are asked too, after the fitted ones.
        """
        return None

    def get_residual_advice(self, result: Result, detector: str, test: ResidualTest) -> str | None:
        """What to change if the residual of `detector` in `result` fails `test`.

        Models that were not fitted are asked too, after the fitted ones.
        """
        return None

    def get_parameter_samples(self, result: Result) -> dict[str, FloatArray]:
        """Samples of the labelled parameters that `result` has and that vary."""
        names = [name for name in self.parameter_labels if name in result.columns]
        return {name: result.samples[name] for name in names if np.ptp(result.samples[name]) > 0}

    def get_injected_values(self, result: Result) -> dict[str, float]:
        """The true values of the labelled parameters in `result`; empty if they are unknown."""
        return {}

    def get_end_time(self, result: Result) -> float | None:
        """The GPS time at which the model's strain in `result` ends, if it has a definite end.

        The figures then show the time before it. Otherwise they centre on the loudest part.
        """
        return None

    def describe_settings(self, result: Result) -> str:
        """A phrase on the settings of `result`, to follow the list of models in the report."""
        return ""

    def create_table(self, result: Result) -> Table | None:
        """The model's table in the report of `result`: by default, its labelled parameters."""
        injected = self.get_injected_values(result)
        rows: list[Row] = []
        for name, samples in self.get_parameter_samples(result).items():
            interval = compute_interval(samples)
            truth = [typeset_value(injected[name], interval)] if name in injected else []
            rows.append([self.parameter_labels[name], interval, *truth])
        header = [self.label.capitalize(), "Median, 90%", *(["Injected"] if injected else [])]
        return Table(header, rows) if rows else None

    def create_detector_rows(self, result: Result) -> Sequence[Row]:
        """Rows for the report's table by detector, each with a cell per detector of `result`."""
        return ()


class SubtractedSummary[State](Summary, ABC):
    """The summary of a model of instrumental strain, which is subtracted from the cleaned strain.

    The products call the sum of all such models the glitch. No model of a signal may be one.
    """

    @property
    def component(self) -> str:
        """What the model must have at least one of to be present, such as "wavelet"."""
        return f"{self.label} component"

    @property
    def component_label(self) -> str:
        """What the figures call the model when other models are subtracted with it."""
        return self.label

    @abstractmethod
    def compute_padded_spectrum(
        self, state: State, segment: Segment, detector: str, padding: float, bin_count: int
    ) -> ComplexArray:
        """The Fourier transform (strain / Hz) of the strain to subtract, from 0 Hz.

        Args:
            state: One draw of the model.
            segment: The analysed segment.
            detector: The detector's name.
            padding: Seconds added at each end of `segment`. Phases count from the padded start.
            bin_count: The bins that are used. Any more are dropped, and missing ones are zero.
        """

    def find_protected_spans(
        self, result: Result, posterior: JointPosterior
    ) -> list[ProtectedSpan]:
        """Where the model holds power in `result` that is coherent between detectors.

        `posterior` evaluates the draws.
        """
        return []

    def exclude_span(self, state: State, start: float, end: float) -> State:
        """`state` without what it holds from `start` to `end` (s from the segment's start)."""
        return state

    def is_present(self, state: State, detector: str) -> bool:
        """Whether the draw `state` has any strain in `detector`."""
        return True

    def get_presence(self, result: Result, detector: str) -> BoolArray:
        """Whether each sample of `result` has any strain in `detector`."""
        return np.ones(result.samples.size, dtype=bool)

    def get_snrs(self, result: Result, detector: str) -> FloatArray | None:
        """The SNR in `detector` of each sample of `result`. None has it computed from the draws."""
        return None
