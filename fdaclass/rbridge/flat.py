"""What `flatten.R` gives, as a `FunctionalData`. It needs neither rpy2 nor R."""

from typing import Any

import numpy as np
import pandas as pd

from ..data.channels import Array
from ..data.container import FunctionalData


def from_flat(flat: dict[str, Any]) -> FunctionalData:
    parts = [_part(part) for part in flat["parts"]]
    values = dict(zip(flat["names"], parts, strict=True)) if flat["names"] else None
    if values is None:
        values = FunctionalData.from_channels([c for part in parts for c in part.channels])
    covariates = {name: column(values) for name, values in (flat["covariates"] or {}).items()}
    groups = None if flat["groups"] is None else column(flat["groups"])
    return FunctionalData(values, covariates=covariates or None, ids=flat["ids"], groups=groups)


def column(values: Any) -> Array:
    """Text arrives as a list with None for NA, and numbers as an array."""
    return np.array(values, dtype=object if isinstance(values, list) else float)


def _part(part: dict[str, Any]) -> FunctionalData:
    if "counts" in part:
        cuts = np.cumsum(part["counts"]).astype(int)[:-1]
        return FunctionalData.from_lists(
            np.split(part["values"], cuts), np.split(part["times"], cuts)
        )
    if part["columns"] is not None:
        return FunctionalData(pd.DataFrame(part["values"], columns=part["columns"], copy=False))
    return FunctionalData(part["values"], part["grid"], part["channel_axis"])
