from collections.abc import Sequence

from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.metropolis import Sampler
from chirpsieve_kernels.wavelets.prior import WaveletPrior
from chirpsieve_kernels.wavelets.wavelet_set import WaveletSet

MOVE_NAMES: tuple[str, ...]

class TransferSampler(Sampler):
    def __init__(self, pool: WaveletSet, priors: Sequence[WaveletPrior]) -> None: ...
    def load_state(
        self,
        wavelets: Sequence[FloatArray],
        strain: ComplexArray,
        weights: FloatArray,
        response: ComplexArray,
        delays: FloatArray,
    ) -> None: ...
    def get_wavelets(self) -> list[FloatArray]: ...
    def get_log_likelihood_ratio(self) -> float: ...
