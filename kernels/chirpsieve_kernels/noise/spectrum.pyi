from chirpsieve_kernels.arrays import BoolArray, FloatArray
from chirpsieve_kernels.noise.prior import NoisePrior

class Spectrum:
    delta_log_likelihood: float
    def __init__(
        self,
        prior: NoisePrior,
        frequencies: FloatArray,
        frequency_mask: BoolArray,
        curves: FloatArray,
        leakage_corner: float,
        line_cutoff: float,
    ) -> None: ...
    def load_state(self, knots: FloatArray, lines: FloatArray) -> FloatArray: ...
    def set_data(self, power: FloatArray, log_weight: float) -> None: ...
    def get_rows(self) -> tuple[FloatArray, FloatArray]: ...
