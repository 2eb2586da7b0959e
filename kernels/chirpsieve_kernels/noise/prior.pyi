from chirpsieve_kernels.arrays import FloatArray

class NoisePrior:
    def __init__(
        self,
        knot_grid: FloatArray,
        center: FloatArray,
        sigma: FloatArray,
        wide_fraction: float,
        wide_bound: float,
        knot_counts: tuple[int, int],
        max_lines: int,
        line_bounds: FloatArray,
    ) -> None: ...
