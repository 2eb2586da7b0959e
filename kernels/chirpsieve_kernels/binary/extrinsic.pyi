from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.binary.likelihood import BinaryLikelihood
from chirpsieve_kernels.binary.prior import BinaryPrior
from chirpsieve_kernels.binary.sky_moves import SkyMoveSampler

MOVE_NAMES: tuple[str, ...]

class ExtrinsicSampler(SkyMoveSampler):
    def __init__(
        self,
        likelihood: BinaryLikelihood,
        prior: BinaryPrior,
        reference_detector: int,
        baseline: FloatArray,
        plane_normal: FloatArray,
        mean_frequency: float,
        sample_interval: float,
    ) -> None: ...
    def get_log_likelihood_ratio(self) -> float: ...
