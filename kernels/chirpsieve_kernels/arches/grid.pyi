from chirpsieve_kernels.arrays import ComplexArray, FloatArray

TAPER_FRACTION: float
KNEE_FREQUENCY: float
MAX_HARMONICS: int
MAX_FOURIER_MODES: int
MAX_MODULATION_MODES: int

class ArchGrid:
    first_bin: int
    bin_count: int
    def __init__(
        self, first_bin: int, bin_count: int, duration: float, window: FloatArray
    ) -> None: ...
    def compute_strain(self, tracks: FloatArray, terms: FloatArray) -> ComplexArray: ...
