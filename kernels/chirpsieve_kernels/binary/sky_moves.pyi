from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.metropolis import Sampler

SKY_MOVE_NAMES: tuple[str, ...]

class SkyMoveSampler(Sampler):
    def __init__(self, baseline: FloatArray, plane_normal: FloatArray) -> None: ...
