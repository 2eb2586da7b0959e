from chirpsieve_kernels.arrays import FloatArray

def extract_waveform_parameters(rows: FloatArray) -> FloatArray: ...

class SamplingCoordinates:
    def __init__(
        self,
        lower_bounds: FloatArray,
        widths: FloatArray,
        shear_coefficients: FloatArray,
        branch_cuts: FloatArray,
    ) -> None: ...
    def convert(self, rows: FloatArray, to_coordinates: bool) -> FloatArray: ...
