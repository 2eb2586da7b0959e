from chirpsieve_kernels.arrays import FloatArray, IntArray
from chirpsieve_kernels.binary.likelihood import BinaryLikelihood
from chirpsieve_kernels.binary.mixture import StudentMixture
from chirpsieve_kernels.binary.prior import BinaryPrior
from chirpsieve_kernels.metropolis import Sampler

MOVE_NAMES: tuple[str, ...]

def should_combine_spins(width_1: float, width_2: float) -> bool: ...
def convert_coordinates(
    rows: FloatArray,
    shear_coefficients: FloatArray,
    to_coordinates: bool,
    combine_spins: bool = True,
) -> FloatArray: ...

class IntrinsicSampler(Sampler):
    def __init__(
        self,
        likelihood: BinaryLikelihood,
        prior: BinaryPrior,
        free_indices: IntArray,
        shear_coefficients: FloatArray,
        history: FloatArray,
        fisher_directions: FloatArray,
        mixture: StudentMixture,
    ) -> None: ...
