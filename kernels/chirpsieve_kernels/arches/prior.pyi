from collections.abc import Sequence

from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.wavelets.prior import SnrPrior

class ArchPrior:
    max_count: int
    def __init__(
        self,
        *,
        time_range: tuple[float, float],
        band: tuple[float, float],
        half_duration_range: tuple[float, float],
        fundamental_range: tuple[float, float],
        modulation_range: tuple[float, float],
        spectral_index: tuple[float, float],
        coefficient_sigmas: Sequence[float],
        harmonic_probabilities: Sequence[float],
        extra_term_probability: float,
        extra_mode_probability: float,
        extra_modulation_probability: float,
        snr_prior: SnrPrior,
        min_snr: float,
        frequencies: FloatArray,
        asd: FloatArray,
        weights: FloatArray,
        max_count: int,
    ) -> None: ...
