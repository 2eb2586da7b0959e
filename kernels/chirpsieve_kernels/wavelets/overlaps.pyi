from typing import Self

from chirpsieve_kernels.arrays import ComplexArray, FloatArray

class FrequencySeries:
    def __init__(self, first_bin: int, bin_count: int, duration: float) -> None: ...
    def fill(self, values: FloatArray | ComplexArray) -> Self: ...

def compute_wavelet_strain(
    wavelets: FloatArray, first_bin: int, bin_count: int, duration: float
) -> ComplexArray: ...
