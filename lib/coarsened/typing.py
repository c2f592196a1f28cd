"""Type aliases. `Array`, `Rows`, `Mask` and `Distribution` are public."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[np.float64]
type IndexArray = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Shape = tuple[int, ...]

# The batch indices that `from_likelihood` passes as `rows`.
type Rows = IndexArray

# One entry per batch element, or a scalar that applies to every element.
type FloatOrArray = Array | float
type BoolOrMask = Mask | np.bool_ | bool

# A scalar from a single posterior and an array from a batch. Only the caller knows which.
type ScalarOrArray = Any

# SciPy's frozen and new-style distributions have no public base class in common.
type Distribution = Any

# The argument `c`: a known value, a prior, or a request to estimate it.
type VarianceConstant = ArrayLike | Distribution | Literal["plugin"] | None
