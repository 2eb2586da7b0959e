from chirpsieve_kernels.arrays import FloatArray

class DetectorNetwork:
    def __init__(self, tensors: FloatArray, positions: FloatArray) -> None: ...
