from chirpsieve_kernels.arrays import FloatArray

class BirthMap:
    def __init__(
        self, rows: FloatArray, weights: FloatArray, duration: float, peaks: FloatArray
    ) -> None: ...
