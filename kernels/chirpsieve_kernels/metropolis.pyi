from collections.abc import Sequence

from numpy.random import Generator

from chirpsieve_kernels.arrays import IntArray

def accept_or_reject(rng: Generator, log_ratio: float) -> bool: ...

class Sampler:
    def run(
        self, rng: Generator, beta: float, step_count: int, move_weights: Sequence[float]
    ) -> IntArray: ...
