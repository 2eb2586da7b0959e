from collections.abc import Callable

from chirpsieve_kernels.arrays import ComplexArray, FloatArray

def estimate_delay(values: ComplexArray, nodes: FloatArray, fit_weights: FloatArray) -> float: ...

class WaveformRatio:
    def __init__(
        self,
        waveform: Callable[..., ComplexArray],
        nodes: FloatArray,
        fiducial_waveform: ComplexArray,
        weights: FloatArray,
        snr_fractions: FloatArray,
        grid: FloatArray,
        trigger_offset: float,
        roll_off: float,
    ) -> None: ...
    def compute_normalized_ratio(self, intrinsic: FloatArray) -> ComplexArray: ...
