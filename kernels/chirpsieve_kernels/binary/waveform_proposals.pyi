from chirpsieve_kernels.arrays import FloatArray, IntArray
from chirpsieve_kernels.binary.coordinates import SamplingCoordinates
from chirpsieve_kernels.binary.mixture import StudentMixture
from chirpsieve_kernels.binary.prior import BinaryPrior

MOVE_NAMES: tuple[str, ...]

class WaveformProposals:
    def __init__(
        self,
        prior: BinaryPrior,
        coordinates: SamplingCoordinates,
        free_indices: IntArray,
        history: FloatArray,
        fisher_directions: FloatArray,
        mixture: StudentMixture,
    ) -> None: ...
