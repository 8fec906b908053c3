"""Data frames of results, which print errors as percentages and can plot themselves."""

from typing import Any

import numpy as np
import pandas as pd

from .panels import Panel, panel, series


class _Results(pd.DataFrame):
    def _shown(self) -> pd.DataFrame:
        """The frame as printed."""
        rates = [
            name for name in self.columns if str(name).startswith(("error", "excess", "bayes"))
        ]
        shown = pd.DataFrame(self).round(3)
        shown[rates] = (100 * self[rates]).round(2)
        return shown.rename(columns={name: f"{name} %" for name in rates})

    def __repr__(self) -> str:
        return self._shown().to_string(index=self.index.name is not None, na_rep="")

    def _repr_html_(self) -> str:
        return self._shown().to_html(index=self.index.name is not None, na_rep="")

    def panels(self) -> list[Panel]:
        """The numbers and labels that `plot` draws."""
        raise NotImplementedError

    def plot(self) -> Any:
        """Draw the results, and return the matplotlib figure."""
        from .drawing import draw

        return draw(self.panels())


class Comparison(_Results):
    """One row per model."""

    def _shown(self) -> pd.DataFrame:
        ends = (100 * self[["error_lower", "error_upper"]]).to_numpy()
        shown = pd.DataFrame(
            {
                "error %": (100 * self["error"]).round(1),
                "se": (100 * self["error_se"]).round(1),
                "95% interval": [f"{a:.1f} to {b:.1f}" if a >= 0 else "" for a, b in ends],
                "balanced %": (100 * self["balanced_error"]).round(1),
            }
        ).join(self[["brier", "auc", "p_value", "seconds"]].round(3))
        return shown.join(self["failure"]) if (self["failure"] != "").any() else shown

    def panels(self) -> list[Panel]:
        ranked = self.dropna(subset="error").sort_values("error", ascending=False)
        ends = (100 * ranked[["error_lower", "error_upper"]]).to_numpy()
        bars = [series(pair, [row, row]) for row, pair in enumerate(ends)]
        dots = series(100 * ranked["error"], np.arange(len(ranked)), style="points")
        title = "Error, with 95% intervals"
        return [panel(title, "Error, %", "", [*bars, dots], rows=list(ranked.index))]


class SamplingCurves(_Results):
    """One row per number of subjects and of points."""

    def panels(self) -> list[Panel]:
        lines = _lines(self, "n_points", "error", self["n_subjects"].map("{} subjects".format))
        title = "Error, with one standard error"
        return [panel(title, "Points per subject", "Error, %", lines, log_x=True)]


class StudyResult(_Results):
    """One row per model, classifier, sample size and grid."""

    def panels(self) -> list[Panel]:
        along_points = self["n_points"].nunique() >= self["n_per_class"].nunique()
        x, other = ("n_points", "n_per_class") if along_points else ("n_per_class", "n_points")
        label, letter = ("Points, M", "n") if along_points else ("Subjects per class, n", "M")
        found = []
        for name, rows in self.groupby("model", sort=False):
            names = rows["classifier"] + rows[other].map(f", {letter} = {{}}".format)
            lines = _lines(rows, x, "excess", names)
            found.append(panel(f"Model {name}", label, "Excess risk, %", lines, log_x=True))
        return found


def _lines(frame: pd.DataFrame, x: str, y: str, names: pd.Series) -> list[dict[str, Any]]:
    return [
        series(rows[x], 100 * rows[y], colour, str(name), "both", 100 * rows[f"{y}_se"])
        for colour, (name, rows) in enumerate(
            frame.sort_values(x, kind="stable").groupby(names, sort=False)
        )
    ]
