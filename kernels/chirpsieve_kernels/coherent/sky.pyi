from collections.abc import Sequence

from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.binary.network import DetectorNetwork
from chirpsieve_kernels.binary.sky_moves import SkyMoveSampler
from chirpsieve_kernels.wavelets.prior import SnrPrior

MOVE_NAMES: tuple[str, ...]

class SkySampler(SkyMoveSampler):
    def __init__(
        self,
        network: DetectorNetwork,
        prior: SnrPrior,
        detector_weights: FloatArray,
        detector_order: Sequence[int],
        frequencies: FloatArray,
    ) -> None: ...
    def compute_response(self, angles: FloatArray) -> tuple[ComplexArray, FloatArray]: ...
    def load_state(
        self,
        angles: FloatArray,
        waveform: ComplexArray,
        strain: ComplexArray,
        weights: FloatArray,
        squared_snrs: FloatArray,
    ) -> None: ...
    def get_angles(self) -> FloatArray: ...
    def get_log_likelihood_ratio(self) -> float: ...
