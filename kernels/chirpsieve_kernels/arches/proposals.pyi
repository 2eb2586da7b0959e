from chirpsieve_kernels.arrays import FloatArray

class BirthSites:
    def __init__(self, rows: FloatArray) -> None: ...
