from chirpsieve_kernels.arches.grid import ArchGrid
from chirpsieve_kernels.arches.prior import ArchPrior
from chirpsieve_kernels.arches.proposals import BirthSites
from chirpsieve_kernels.arrays import ComplexArray, FloatArray
from chirpsieve_kernels.metropolis import Sampler

MOVE_NAMES: tuple[str, ...]

class ArchSampler(Sampler):
    def __init__(self, grid: ArchGrid, prior: ArchPrior, sites: BirthSites) -> None: ...
    def load_state(
        self, tracks: FloatArray, terms: FloatArray, strain: ComplexArray, weights: FloatArray
    ) -> None: ...
    def get_rows(self) -> tuple[FloatArray, FloatArray]: ...
    def get_log_likelihood_ratio(self) -> float: ...
