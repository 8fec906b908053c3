"""The door: any supported input as a `FunctionalData`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .arrays import array_channels
from .container import FunctionalData


def as_functional(X: Any) -> FunctionalData:
    """Convert an array, a frame, a scikit-fda object or an R object."""
    if isinstance(X, FunctionalData):
        return X
    packages = {kind.__module__.partition(".")[0] for kind in type(X).__mro__}
    if "rpy2" in packages:
        from ..rbridge import from_r

        return from_r(X)
    if "skfda" in packages:
        return _from_skfda(X)
    if isinstance(X, pd.DataFrame | Mapping) and not issparse(X):
        return FunctionalData(X)
    return FunctionalData.from_channels(array_channels(X))


def _from_skfda(X: Any) -> FunctionalData:
    """Read scikit-fda's grid, basis and irregular classes by their public attributes."""
    ids = None if None in X.sample_names else list(X.sample_names)
    if hasattr(X, "start_indices"):
        if X.points.shape[1] != 1:
            raise ValueError("X holds irregular surfaces. Put them on a grid with X.to_grid().")
        cuts = X.start_indices[1:]
        return FunctionalData.from_lists(
            np.split(X.values, cuts), np.split(X.points[:, 0], cuts), ids=ids
        )
    if hasattr(X, "coefficients"):
        size = max(201, 4 * X.n_basis + 1) if len(X.domain_range) == 1 else 33
        X = X.to_grid([np.linspace(low, high, size) for low, high in X.domain_range])
    return FunctionalData(X.data_matrix, tuple(X.grid_points), channel_axis=-1, ids=ids)
