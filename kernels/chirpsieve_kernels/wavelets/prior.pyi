from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.wavelets.overlaps import FrequencySeries

class SnrPrior:
    def __init__(self, peak: float, index: float = 3, max_snr: float = ...) -> None: ...

class WaveletPrior:
    max_count: int
    snr_prior: SnrPrior
    def __init__(
        self,
        weights: FrequencySeries,
        band_edges: FloatArray,
        q_range: tuple[float, float],
        snr_peak: float,
        max_count: int,
        snr_index: float = 3,
        snr_max: float = ...,
        time_range: tuple[float, float] = ...,
    ) -> None: ...
    def contains(self, time: float, frequency: float, q: float) -> bool: ...
    def compute_squared_snrs(self, rows: FloatArray) -> FloatArray: ...
