from chirpsieve_kernels.metropolis import Sampler
from chirpsieve_kernels.noise.spectrum import Spectrum

MOVE_NAMES: tuple[str, ...]

class KnotSampler(Sampler):
    def __init__(self, spectrum: Spectrum) -> None: ...
