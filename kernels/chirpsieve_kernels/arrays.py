"""Type aliases for the arrays that cross the kernels' interface."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# All are double precision, though numpy's own annotations cannot always infer that.
type FloatArray = NDArray[np.floating[Any]]
type ComplexArray = NDArray[np.complexfloating[Any, Any]]
type IntArray = NDArray[np.int64]
type BoolArray = NDArray[np.bool_]
