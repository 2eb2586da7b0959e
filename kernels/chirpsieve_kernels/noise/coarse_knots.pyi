from chirpsieve_kernels.arrays import Reals
from chirpsieve_kernels.metropolis import Sampler
from chirpsieve_kernels.noise.spectrum import Spectrum

class CoarseKnotSampler(Sampler):
    def __init__(self, fine: Spectrum, group: int, central: Reals) -> None: ...
