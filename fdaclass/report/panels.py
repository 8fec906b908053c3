"""A plot as plain numbers and labels, which matplotlib and R's graphics both draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Panel = dict[str, Any]

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""
SEQUENTIAL = ("#440154", "#3B528B", "#21918C", "#5EC962", "#FDE725")
DIVERGING = ("#0072B2", "#FFFFFF", "#D55E00")
GREY = 7


def series(
    x: Any, y: Any, colour: int = 0, label: str = "", style: str = "line", spread: Any = None
) -> dict[str, Any]:
    """A "line", "faint" line, "points" or "both", with a band of `spread` on either side."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    band = None if spread is None else y + np.outer([-1, 1], np.nan_to_num(spread))
    dash, shade = divmod(colour, len(COLOURS))
    return {
        "x": x,
        "y": y,
        "band": band,
        "colour": COLOURS[shade],
        "dash": dash % 4,
        "label": label,
        "style": style,
    }


def panel(
    title: str,
    x_label: str,
    y_label: str,
    lines: Sequence[dict[str, Any]] = (),
    *,
    marks: Any = (),
    rows: Sequence[str] = (),
    log_x: bool = False,
    image: dict[str, Any] | None = None,
) -> Panel:
    """`marks` are vertical lines, and `rows` name the positions 0, 1, ... of the y axis."""
    return {
        "title": title,
        "x_label": x_label,
        "y_label": y_label,
        "series": list(lines),
        "marks": np.asarray(marks, float),
        "rows": list(rows),
        "log_x": log_x,
        "image": image,
    }


def image(axes: Sequence[Any], values: Any, scale: Any, signed: bool = False) -> dict[str, Any]:
    """Values with the first axis down the page, coloured over the range of `scale`."""
    low, high = float(np.nanmin(scale)), float(np.nanmax(scale))
    limits = [-max(-low, high), max(-low, high)] if signed else [low, high]
    limits[1] += limits[0] == limits[1]
    colours = list(DIVERGING if signed else SEQUENTIAL)
    return {"y": axes[0], "x": axes[1], "values": values, "limits": limits, "colours": colours}
