from chirpsieve_kernels.metropolis import Sampler
from chirpsieve_kernels.wavelets.proposals import BirthMap
from chirpsieve_kernels.wavelets.wavelet_set import WaveletSet

MOVE_NAMES: tuple[str, ...]

class WaveletSampler(Sampler):
    def __init__(self, wavelet_set: WaveletSet, birth_map: BirthMap) -> None: ...
