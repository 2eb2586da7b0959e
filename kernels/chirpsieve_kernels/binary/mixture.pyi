from chirpsieve_kernels.arrays import FloatArray

class StudentMixture:
    def __init__(
        self,
        weights: FloatArray,
        means: FloatArray,
        cholesky_factors: FloatArray,
        degrees_of_freedom: float,
    ) -> None: ...
