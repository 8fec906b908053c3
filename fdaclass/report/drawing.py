"""Panels as a matplotlib figure."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from .panels import Panel

STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.8},
    "faint": {"linewidth": 0.5, "alpha": 0.35},
    "points": {"marker": "o", "markersize": 5, "linestyle": "none"},
    "both": {"marker": "o", "markersize": 4},
}
DASHES = ("-", "--", ":", "-.")


def draw(panels: list[Panel]) -> Any:
    columns = min(len(panels), 2 if len(panels) <= 4 else 3)
    rows = -(-len(panels) // columns)
    with plt.rc_context({"text.parse_math": False, "axes.titlesize": 10}):  # labels stay text
        figure = plt.figure(figsize=(1 + 4 * columns, 0.4 + 3.2 * rows), layout="constrained")
        for position, panel in enumerate(panels, start=1):
            _draw_panel(figure.add_subplot(rows, columns, position), panel)
    return figure


def _draw_panel(axes: Any, panel: Panel) -> None:
    axes.set(title=panel["title"], xlabel=panel["x_label"], ylabel=panel["y_label"])
    axes.spines[["top", "right"]].set_visible(False)
    if image := panel["image"]:
        colours = LinearSegmentedColormap.from_list("", image["colours"])
        mesh = axes.pcolormesh(
            image["x"], image["y"], image["values"], cmap=colours, shading="nearest"
        )
        mesh.set_clim(*image["limits"])
        axes.invert_yaxis()
        axes.figure.colorbar(mesh, ax=axes)
    named = []
    for line in panel["series"]:
        style = {"color": line["colour"], "linestyle": DASHES[line["dash"]]} | STYLES[line["style"]]
        (drawn,) = axes.plot(line["x"], line["y"], **style)
        if line["band"] is not None:
            axes.fill_between(
                line["x"], *line["band"], color=line["colour"], alpha=0.18, linewidth=0
            )
        if line["label"]:
            named.append((drawn, line["label"]))
    for mark in panel["marks"]:
        axes.axvline(mark, color="0.3", linestyle=":", linewidth=1)
    if panel["rows"]:
        axes.set_yticks(range(len(panel["rows"])), panel["rows"])
    if panel["log_x"]:
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    if 0 < len(named) <= 12:
        axes.legend(*zip(*named, strict=True), frameon=False, fontsize=8, ncols=1 + len(named) // 7)
