"""An array or a wide frame as channels, with its shape checked."""

from typing import Any

import numpy as np
import pandas as pd

from . import frames
from .channels import Channel, Gridded, as_axes, as_numbers


def array_channels(values: Any, grid: Any = None, channel_axis: int | None = None) -> list[Channel]:
    names = list(values.columns) if isinstance(values, pd.DataFrame) and grid is None else None
    is_frame = isinstance(values, pd.DataFrame)
    values = as_numbers(frames.frame_values(values) if is_frame else values, "X")
    if values.ndim < 2 + (channel_axis is not None):
        raise ValueError(
            f"X has shape {values.shape}, but needs an axis for subjects and one for points, "
            "besides any channel_axis. Reshape your data: one curve is X.reshape(1, -1)."
        )
    if 0 in values.shape:
        empty = "sample" if values.shape[0] == 0 else "feature"
        raise ValueError(
            f"X has 0 {empty}(s) (shape={values.shape}) while a minimum of 1 is required."
        )
    if names is not None:
        return [frames.named_channel(values, names)]
    parts = [values]
    if channel_axis is not None:
        if channel_axis not in (*range(1, values.ndim), *range(1 - values.ndim, 0)):
            raise ValueError(
                f"channel_axis={channel_axis!r} is no channel axis of shape {values.shape}. "
                "Axis 0 holds the subjects: use 1 for subjects x channels x points."
            )
        parts = list(np.moveaxis(values, channel_axis, 0))
    if parts[0].ndim > 4:
        raise ValueError(
            f"X has shape {values.shape}, but a subject has at most three axes. "
            "Declare channels with channel_axis."
        )
    axes = as_axes(grid, parts[0].shape[1:])
    return [Gridded(part, axes) for part in parts]
