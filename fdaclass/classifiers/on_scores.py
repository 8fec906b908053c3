"""The base of classifiers that work on the leading scores of a basis."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.channels import Array
from ..scores.alignment import Table
from ..scores.projection import BASES, Basis, Projection, Scores, View
from .base import Classifier, Rule
from .engine.parameters import candidates, is_auto, ladder, one_of, whole
from .engine.selection import Path, Setting
from .engine.study import Study

Head = Callable[[Scores], Array]


@dataclass(frozen=True)
class ScoreRule:
    projection: Projection
    head: Head

    def __call__(self, table: Table) -> Array:
        return self.head(self.projection(table))


@dataclass(frozen=True)
class Fold:
    """One fold's scores, on a basis learned from its training rows."""

    basis: Basis
    train: Scores
    labels: Array
    test: Scores

    def widths(self, counts: Sequence[int]) -> Array:
        """The columns that each truncation takes: the covariates, then what this fold has."""
        lead = self.train.values.shape[1] - self.basis.size
        return lead + np.minimum(counts, self.basis.size)


class ScoreClassifier(Classifier):
    """Tunes a basis, a derivative and a truncation around a method's own path.

    Parameters
    ----------
    n_components : int, list or "auto"
        How many scores are used.
    basis : "fourier", "cosine", "spline", "fpca", "pls", a list or "auto"
    derivative : 0, 1, 2, a list or "auto"
        "auto" tries derivatives only when the basis is "auto" too.
    """

    n_components: Any
    basis: Any
    derivative: Any

    _auto_views: tuple[View, ...] = (View("fpca"), View("fpca", 1), View("fpca", 2))
    _most_components = 40
    _within = False

    @abstractmethod
    def _fold_path(self, study: Study, fold: Fold, counts: list[int]) -> Path:
        """One fold's test scores for each of the method's settings at each truncation."""

    @abstractmethod
    def _head(self, study: Study, projection: Projection, setting: Setting) -> Head:
        """The rule on scores for the chosen setting, from all the data."""

    def _limit(self, study: Study) -> tuple[float, str]:
        """The most components that the method itself supports, and why."""
        return np.inf, ""

    def _views(self, study: Study) -> list[View]:
        bases = dict.fromkeys(view.basis for view in self._auto_views)
        names = candidates("basis", self.basis, one_of(*BASES), list(bases))
        orders = candidates("derivative", self.derivative, whole(0, 2), [0])
        pairs = [(name, order) for name in names for order in orders]
        if is_auto(self.basis) and is_auto(self.derivative):
            smooth = any(len(shape) == 1 and shape[0] >= 8 for shape in study.geometry.shapes)
            smooth = smooth and not study.table.uncertainty
            pairs = [(v.basis, v.derivative) for v in self._auto_views if smooth or not v.derivative]
        longest = max(max(shape) for shape in study.geometry.shapes)
        if max(order for _, order in pairs) >= longest:
            raise ValueError(
                f"derivative={self.derivative!r} needs more than {longest} points. Use a lower one."
            )
        return [View(name, order, self._within) for name, order in pairs]

    def _wanted(self) -> list[int]:
        default = ladder(self._most_components)
        return sorted(candidates("n_components", self.n_components, whole(1), default))

    def _truncations(self, study: Study) -> Iterator[tuple[View, list[int]]]:
        """Each view with the truncations that the data support in it."""
        wanted, (limit, reason) = self._wanted(), self._limit(study)
        largest, found = 0, False
        for view in self._views(study):
            top = int(min(limit, study.bases.size(view, wanted[-1])))
            largest = max(largest, top)
            counts = ladder(top) if is_auto(self.n_components) else [j for j in wanted if j <= top]
            if counts:
                found = True
                yield view, counts
        if not found:
            why = reason if largest == limit else "these data and this basis"
            raise ValueError(
                f"n_components={self.n_components!r} is too many for {why}. Use at most {largest}."
            )

    def _folds(self, study: Study, view: View) -> Iterator[Fold]:
        for train, test in study.folds:
            basis = study.bases.basis(view, train, self._wanted()[-1])
            yield Fold(basis, basis.scores.take(train), study.labels[train], basis.scores.take(test))

    def _paths(self, study: Study) -> Iterator[Path]:
        for view, counts in self._truncations(study):
            parts = [self._fold_path(study, fold, counts) for fold in self._folds(study, view)]
            shared = {"basis": view.basis, "derivative": view.derivative}
            settings = [shared | setting for setting in parts[0].settings]
            yield Path(settings, np.concatenate([part.scores for part in parts], axis=-1))

    def _basis(self, study: Study, setting: Setting) -> Basis:
        view = View(setting["basis"], setting["derivative"], self._within)
        return study.bases.basis(view, study.rows, self._wanted()[-1])

    def _refit(self, study: Study, setting: Setting) -> Rule:
        basis = self._basis(study, setting)
        projection = basis.projection(setting["n_components"])
        return ScoreRule(projection, self._head(study, projection, setting))


def along(name: str, values: Sequence[Any], settings: Sequence[Setting] = ({},)) -> list[Setting]:
    """Each setting with each value of one more parameter, which varies fastest."""
    return [setting | {name: value} for setting in settings for value in values]
