from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.metropolis import Sampler
from chirpsieve_kernels.noise.spectrum import Spectrum

MOVE_NAMES: tuple[str, ...]

class LineSampler(Sampler):
    def __init__(self, spectrum: Spectrum, excess: FloatArray) -> None: ...
