"""What the plot of a fitted classifier shows."""

from typing import Any

import numpy as np

from .panels import GREY, Panel, image, panel, series
from .summary import Summary

MOST_IMAGES = 3


def model_panels(summary: Summary, channel: int, curves: list[np.ndarray] | None) -> list[Panel]:
    """The classes, where they differ, the tuning path and the calibration."""
    domain, slopes = summary.channels[channel], summary.slopes[channel] if summary.slopes else {}
    if len(domain["axes"]) == 1:
        first = [_classes(summary, domain, curves), _difference(summary, domain, slopes)]
    else:
        first = _maps(summary, domain, slopes)
    return [*first, _tuning(summary), _calibration(summary)]


def _axis_label(domain: dict[str, Any]) -> str:
    return "t" if domain["has_grid"] else "t (no grid given)"


def _classes(summary: Summary, domain: dict[str, Any], curves: list[np.ndarray] | None) -> Panel:
    t = domain["axes"][0]
    lines = [
        series(t, row, k, style="faint") for k, rows in enumerate(curves or []) for row in rows
    ]
    for k, name in enumerate(summary.classes):
        spread = None if curves or len(summary.classes) > 5 else domain["spreads"][k]
        lines.append(series(t, domain["means"][k], k, str(name), spread=spread))
    title = "Curves by class, with means" if curves else "Class means"
    title += ", with one standard deviation" * (lines[-1]["band"] is not None)
    return panel(title, _axis_label(domain), domain["name"] or "X(t)", lines)


def _difference(summary: Summary, domain: dict[str, Any], slopes: dict[str, Any]) -> Panel:
    t, label = domain["axes"][0], _axis_label(domain)
    if not slopes:
        lines = [series(t, 100 * domain["explained"][0], 6)]
        return panel("Where the class means differ", label, "Variance explained by class, %", lines)
    lines = [series(t[[0, -1]], [0, 0], GREY, style="faint")]
    for k, slope in enumerate(slopes["slope"]):
        spread = 1.96 * slopes["error"][k] if "error" in slopes else None
        name = f"{summary.classes[k + 1]} against {summary.classes[0]}"
        lines.append(series(t, slope, k + 1, name, spread=spread))
    if "error" in slopes:
        return panel("Slope, with a pointwise 95% band", label, "beta(t)", lines)
    return panel("Slope and impact points", label, "beta(t)", lines, marks=slopes["points"][:, 0])


def _maps(summary: Summary, domain: dict[str, Any], slopes: dict[str, Any]) -> list[Panel]:
    """Images, or for volumes the slices through the point where the classes differ most."""
    axes, means = domain["axes"], domain["means"]
    if slopes:
        title, effect = (
            f"Slope, {summary.classes[1]} against {summary.classes[0]}",
            slopes["slope"][0],
        )
    else:
        title, effect = "Variance explained by class, %", 100 * domain["explained"][0]
    peak = np.unravel_index(np.nanargmax(np.abs(effect)), effect.shape)
    points = slopes.get("points", np.empty((0, len(axes))))

    def cut(name: str, values: np.ndarray, scale: Any, across: int, signed: bool = False) -> Panel:
        down, along = [axis for axis in range(3) if axis != across]
        if len(axes) == 3:
            values = values.take(peak[across], axis=across)
            name += f"\nat axis {across + 1} = {axes[across][peak[across]]:.3g}"
        dots = [series(points[:, along], points[:, down], 6, style="points")] * signed
        picture = image([axes[down], axes[along]], values, scale, signed)
        return panel(name, f"Axis {along + 1}", f"Axis {down + 1}", dots, image=picture)

    shown = zip(summary.classes[:MOST_IMAGES], means, strict=False)
    found = [cut(f"Mean of class {name}", mean, means, 2) for name, mean in shown]
    directions = (2, 1, 0) if len(axes) == 3 else (2,)
    return found + [cut(title, effect, effect, across, bool(slopes)) for across in directions]


def _tuning(summary: Summary) -> Panel:
    path = summary.path
    if path["parameter"] == "member":
        dots = series(
            100 * np.array(path["errors"]), np.arange(len(path["errors"]))[::-1], style="points"
        )
        return panel(
            "Members, with their weights",
            "Cross-validated error, %",
            "",
            [dots],
            rows=path["values"][::-1],
        )
    order = np.argsort(path["values"])
    x, errors = np.array(path["values"])[order], 100 * np.array(path["errors"])[order]
    style = "points" if path["parameter"] == "candidate" else "both"
    return panel(
        "Tuning path, with the choice",
        path["parameter"],
        "Cross-validated error, %",
        [series(x, errors, style=style)],
        marks=[path["chosen"]],
        log_x=bool(x[0] > 0 and x[-1] > 100 * x[0]),
    )


def _calibration(summary: Summary) -> Panel:
    stated, right = 100 * summary.reliability.T
    ends = [min(stated.min(), right.min(), 90), 100]
    lines = [series(ends, ends, GREY), series(stated, right, style="both")]
    return panel(
        "Calibration, out of fold", "Stated probability, %", "Classified correctly, %", lines
    )
