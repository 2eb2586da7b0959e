from chirpsieve_kernels.arrays import FloatArray
from chirpsieve_kernels.binary.sky_moves import SkyMoveSampler
from chirpsieve_kernels.binary.surrogate import SurrogateLikelihood
from chirpsieve_kernels.binary.waveform_proposals import WaveformProposals

WAVEFORM_MOVE_NAMES: tuple[str, ...]
MOVE_NAMES: tuple[str, ...]

class HarmonicSampler(SkyMoveSampler):
    def __init__(
        self,
        surrogate: SurrogateLikelihood,
        proposals: WaveformProposals,
        reference_detector: int,
        baseline: FloatArray,
        plane_normal: FloatArray,
        mean_frequency: float,
    ) -> None: ...
    def load_state(self, row: FloatArray) -> bool: ...
    def get_parameters(self) -> FloatArray: ...
    def get_log_likelihood_ratio(self) -> float: ...
