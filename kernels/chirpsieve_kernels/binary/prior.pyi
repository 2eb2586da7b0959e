from chirpsieve_kernels.arrays import FloatArray

def compute_projected_spin_weight(spin: float, spin_max: float) -> float: ...

class BinaryPrior:
    def __init__(
        self,
        lower_bounds: FloatArray,
        upper_bounds: FloatArray,
        log_distance_weights: FloatArray | None = None,
        has_projected_spins: bool = False,
    ) -> None: ...
