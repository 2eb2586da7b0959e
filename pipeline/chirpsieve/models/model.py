"""What a model provides to the joint posterior. Arrays are indexed by detector and bin."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, ClassVar

from chirpsieve.moves.protocol import Parameters
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# Part of one row of the posterior table, by column name.
type Columns = dict[str, float]


class ConvergenceRole(IntEnum):
    """Of a run's monitored columns, those with the highest role get the full target."""

    COUNT = 0
    CONTINUOUS = 1
    SOURCE = 2


class Model[State](ABC):
    """A component of the data, whose parameters are an immutable `State`.

    Attributes:
        name: Its name in the config's `models`.
        monitored_columns: The columns that must converge, with their roles.
        integer_columns: The columns that are stored as integers.
    """

    name: ClassVar[str]
    monitored_columns: Mapping[str, ConvergenceRole]
    integer_columns: tuple[str, ...] = ()

    def get_state(self, parameters: Parameters) -> State:
        """This model's entry in `parameters`."""
        return parameters[self.name]

    @abstractmethod
    def extract_trace(self, state: State) -> FloatArray:
        """A fixed number of values of `state`, which warm-up records for adapting the moves."""


class StrainModel[State](Model[State]):
    """A transient: a model of strain that the likelihood subtracts from the data."""

    @abstractmethod
    def compute_strain(self, state: State) -> ComplexArray:
        """The strain (1/Hz), as a function of `state` and of the fiducial state alone."""

    @abstractmethod
    def compute_reference_strain(self, state: State) -> ComplexArray:
        """The strain (1/Hz) at `state`, with no approximation."""

    @abstractmethod
    def compute_columns(self, state: State, snrs: FloatArray) -> Columns:
        """Its columns at `state`, given `snrs`, its optimal SNR in each detector."""

    def compute_effective_dimension(self, state: State) -> float:
        """The Occam penalty of `state` beyond other states', as an equivalent wavelet count."""
        return 0.0

    def select_fiducial(self, traces: FloatArray) -> State | None:
        """A typical state among the cold chain's `traces`, if an approximation needs one."""
        return None

    def set_fiducial(self, state: State, refinement: int) -> None:
        """Centre any approximation on `state`. A higher `refinement` makes it more accurate."""


class SpectrumModel[State](Model[State]):
    """A model of the Gaussian noise's one-sided PSD."""

    @abstractmethod
    def compute_psd(self, state: State) -> FloatArray:
        """The PSD (1/Hz), as a function of `state` alone."""

    @abstractmethod
    def compute_reference_psd(self, state: State) -> FloatArray:
        """The PSD (1/Hz) at `state`, with no approximation."""

    @abstractmethod
    def compute_columns(self, state: State, mean_log_psds: FloatArray) -> Columns:
        """Its columns at `state`, given `mean_log_psds`, each detector's mean of ln(PSD Hz)."""


# A run's models by name, in scan order.
type Models = Mapping[str, Model[Any]]
