"""The binary's strain and columns."""

from typing import override

import numpy as np

from chirpsieve.config.schema import Config
from chirpsieve.data.segment import Segment
from chirpsieve.models.binary.aligned_likelihood import AlignedLikelihood
from chirpsieve.models.binary.calibration import Calibration
from chirpsieve.models.binary.harmonic_likelihood import HarmonicLikelihood
from chirpsieve.models.binary.space import BinarySpace
from chirpsieve.models.binary.state import CHIRP_MASS, MASS_RATIO, SPIN_1, TIME, BinaryState
from chirpsieve.models.model import Columns, ConvergenceRole, StrainModel
from chirpsieve.models.setup import Setup
from chirpsieve.waveforms.approximant import ORBIT_FRAME
from chirpsieve.waveforms.reference import compute_reference_binary_strain
from chirpsieve_kernels.arrays import ComplexArray, FloatArray

# A detector is in a null if it would have this SNR at the loudest one's response, and it has less
# than this fraction of that response.
_MIN_EXPECTED_SNR, _MAX_NULL_RESPONSE = 7.0, 0.4


class BinaryModel(StrainModel[BinaryState]):
    """A binary in the network of `segment`, as `config` and `setup` define it.

    Attributes:
        likelihood: The one that suits the approximant. `set_fiducial` builds it.
    """

    name = "cbc"
    likelihood: AlignedLikelihood | HarmonicLikelihood

    def __init__(self, config: Config, segment: Segment, setup: Setup) -> None:
        self.segment, self.space = segment, BinarySpace(config.cbc, segment)
        self.reference_weights = segment.compute_weights(setup.reference_psd)
        self.calibration = Calibration(segment, setup.priors[self.name])
        self.monitored_columns = {
            name: ConvergenceRole.SOURCE
            for name in self.space.convert_to_named(self.space.lower_bounds)
            if name not in ORBIT_FRAME
        }
        self._fiducial_key: tuple[bytes, int] | None = None

    @override
    def select_fiducial(self, traces: FloatArray) -> BinaryState:
        columns = traces[:, [CHIRP_MASS, MASS_RATIO, SPIN_1, TIME]]
        scores = (columns - np.median(columns, axis=0)) / (columns.std(axis=0) + 1e-12)
        return BinaryState(traces[np.argmin((scores**2).sum(axis=1))])

    @override
    def set_fiducial(self, state: BinaryState, refinement: int) -> None:
        # The likelihood is a function of this key alone, so keeping it changes no sample.
        if (key := (state.source.tobytes(), refinement)) != self._fiducial_key:
            create = (
                AlignedLikelihood if self.space.is_aligned_dominant_mode else HarmonicLikelihood
            )
            self.likelihood = create(self.space, self.reference_weights, state.source, refinement)
            self._fiducial_key = key

    @override
    def compute_strain(self, state: BinaryState) -> ComplexArray:
        signal = self.likelihood.compute_strain(state.source)
        return self.calibration.apply_calibration(state.calibration, signal)

    @override
    def compute_reference_strain(self, state: BinaryState) -> ComplexArray:
        segment = self.segment
        signal = compute_reference_binary_strain(
            self.space.approximant,
            self.space.convert_to_named(state.source),
            segment.detectors,
            segment.frequencies,
            merger_time=state.source[TIME],
            duration=segment.duration,
            trigger_offset=self.space.merger_offset,
            roll_off=segment.roll_off,
        )
        return self.calibration.apply_calibration(state.calibration, signal)

    @override
    def compute_effective_dimension(self, state: BinaryState) -> float:
        """1 if `state` lies in a null of all detectors but one, as a binary on a glitch does.

        Such a sky position and orientation cost about as much prior volume as a wavelet.
        """
        # By the detector whose strain is used, and the detector whose PSD is used.
        snrs = np.sqrt(np.abs(self.compute_strain(state)) ** 2 @ self.reference_weights.T)
        loudest = snrs.diagonal().argmax()
        actual, expected = np.delete([snrs.diagonal(), snrs[loudest]], loudest, axis=1)
        is_sensitive = expected > _MIN_EXPECTED_SNR
        is_null = actual < _MAX_NULL_RESPONSE * expected
        return float(is_sensitive.any() and is_null[is_sensitive].all())

    @override
    def extract_trace(self, state: BinaryState) -> FloatArray:
        """The source vector of `state`."""
        return state.source

    @override
    def compute_columns(self, state: BinaryState, snrs: FloatArray) -> Columns:
        columns = self.space.convert_to_named(state.source)
        columns["log_prior"] = self.space.compute_log_prior(state.source)
        for name, snr in zip(self.segment.detectors, snrs, strict=True):
            columns[f"{name}_optimal_snr"] = snr
        if state.calibration is not None:
            columns["log_prior"] += self.calibration.compute_log_prior(state.calibration)
            columns |= self.calibration.compute_columns(state.calibration)
        return columns
