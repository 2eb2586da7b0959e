from collections.abc import Callable

from chirpsieve_kernels.arrays import ComplexArray, FloatArray, IntArray
from chirpsieve_kernels.binary.interpolation import CubicInterpolator
from chirpsieve_kernels.binary.network import DetectorNetwork

class SurrogateLikelihood:
    def __init__(
        self,
        waveform: Callable[..., ComplexArray],
        orders: IntArray,
        nodes: FloatArray,
        inverse_fiducials: ComplexArray,
        snr_fractions: FloatArray,
        grid: FloatArray,
        grid_to_bins: CubicInterpolator,
        fiducial_waveforms: ComplexArray,
        fiducial_time: float,
        sample_interval: float,
        network: DetectorNetwork,
    ) -> None: ...
    def set_data(self, strain: ComplexArray, weights: FloatArray) -> None: ...
