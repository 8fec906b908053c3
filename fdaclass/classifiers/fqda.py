"""Functional quadratic discriminant analysis."""

from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from ..data.channels import Array
from ..scores.alignment import Table
from ..scores.projection import Projection, Scores, View
from .engine.parameters import POSITIVE, between, candidates, is_auto, one_of
from .engine.selection import Path, Setting
from .engine.study import Study
from .numerics import uncertain
from .numerics.discriminant import (
    SHRINKAGE,
    Discriminant,
    TailWeights,
    class_covariances,
    log_densities,
    whiteners,
)
from .numerics.moments import Moments
from .on_scores import Fold, Head, ScoreClassifier, along

COVARIANCES = ("pooled", "shrunk", "full", "diagonal")
SHRINKS = (0.8, 0.4)
RIDGES = (0.0,)
DFS = (np.inf, 5.0)


class FQDA(ScoreClassifier):
    """Functional quadratic discriminant analysis (Wang, Shang, Cao and Liu).

    `FQDA(basis="fourier", covariance="diagonal")` is the paper's rule, (4.2) and (4.5).

    Parameters
    ----------
    n_components, basis, derivative
        The scores; see `ScoreClassifier`.
    covariance : "diagonal", "full", "pooled", "shrunk", a list or "auto"
        Each class's covariance of the scores. "shrunk" lies between full and pooled.
    shrinkage : float, list or "auto"
        The weight of the pooled covariance in a shrunk one.
    ridge : float, list or "auto"
        Added to every variance, as a share of the functions' total variance.
    df : float, list or "auto"
        The degrees of freedom of Student-t classes; infinity gives normal ones.
        Like `ridge`, "auto" tunes it only when `covariance` is "auto" too.
    priors, cv, random_state
        See `Classifier`.

    Examples
    --------
    >>> import fdaclass as fc
    >>> X, y = fc.datasets.load_tecator()
    >>> fc.FQDA().fit(X[:130], y[:130]).score(X[130:], y[130:]) > 0.9
    True
    """

    _auto_views = (View("fpca"), View("fpca", 1), View("fpca", 2), View("cosine"), View("pls"))
    _most_components = 60

    def __init__(
        self,
        n_components: Any = "auto",
        *,
        basis: Any = "auto",
        covariance: Any = "auto",
        derivative: Any = "auto",
        shrinkage: Any = "auto",
        ridge: Any = "auto",
        df: Any = "auto",
        priors: Any = None,
        cv: Any = 5,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.basis = basis
        self.covariance = covariance
        self.derivative = derivative
        self.shrinkage = shrinkage
        self.ridge = ridge
        self.df = df
        self.priors = priors
        self.cv = cv
        self.random_state = random_state

    def _shapes(self) -> list[Setting]:
        """The candidate covariances, simplest first."""
        free = is_auto(self.covariance)
        kinds = candidates("covariance", self.covariance, one_of(*COVARIANCES), COVARIANCES)
        weights = candidates("shrinkage", self.shrinkage, between(0, 1), SHRINKS)
        ridges = candidates("ridge", self.ridge, between(0, 1000), RIDGES if free else [0.0])
        return [
            {"covariance": kind, "shrinkage": weight, "ridge": ridge}
            for kind in kinds
            for weight in (weights if kind == "shrunk" else [SHRINKAGE[kind]])
            for ridge in ridges
        ]

    def _room(self, study: Study, shape: Setting) -> float:
        """The most components at which this covariance can be estimated."""
        if shape["ridge"] or shape["covariance"] == "diagonal":
            return np.inf
        subjects = study.counts.min() - 1 if not shape["shrinkage"] else (study.counts - 1).sum()
        return max(1, subjects - study.n_covariates)

    def _limit(self, study: Study) -> tuple[float, str]:
        shape = max(self._shapes(), key=partial(self._room, study))
        if shape["shrinkage"]:
            return self._room(study, shape), f"{study.counts.sum()} subjects"
        smallest = study.classes.tolist()[study.counts.argmin()]
        reason = f"the full covariance of class {smallest!r}, which has {study.counts.min()} subjects"
        return self._room(study, shape), reason

    def _fold_path(self, study: Study, fold: Fold, counts: list[int]) -> Path:
        shapes, widths = self._shapes(), fold.widths(counts)
        train, test = fold.train.values[:, : widths[-1]], fold.test.values[:, : widths[-1]]
        settings: list[Setting] = []
        parts = []
        for df in candidates("df", self.df, POSITIVE, DFS if is_auto(self.covariance) else [np.inf]):
            if fold.train.spread is not None and df == np.inf:
                exact = _uncertain_path(fold, shapes, counts)
                settings += exact.settings
                parts += [exact.scores]
                if exact.settings:
                    continue
            tails = TailWeights.fit(train, fold.labels, df) if np.isfinite(df) else None
            moments = _moments(train, fold.labels, study.n_classes, tails)
            for shape in shapes:
                fits = np.array(counts) <= self._room(study, shape)
                if fits.any():
                    top = widths[fits][-1]
                    whitener = whiteners(class_covariances(moments, **shape)[:, :top, :top])
                    means = moments.means[:, :top]
                    parts.append(log_densities(test[:, :top], means, whitener, widths[fits], df))
                    settings += along("n_components", counts[: fits.sum()], [shape | {"df": df}])
        return Path(settings, np.concatenate(parts) + np.log(study.priors)[:, None])

    def _head(self, study: Study, projection: Projection, setting: Setting) -> Head:
        sample, df = projection(study.table), setting["df"]
        if sample.spread is not None and df == np.inf and _is_exact(setting, setting["n_components"]):
            return _uncertain_head(study, projection, setting)
        tails = TailWeights.fit(sample.values, study.labels, df) if np.isfinite(df) else None
        moments = score_moments(study, projection, tails)
        shape = {name: setting[name] for name in ("covariance", "shrinkage", "ridge")}
        whitener = whiteners(class_covariances(moments, **shape))
        return Discriminant(moments.means, whitener, np.log(study.priors), df)


def _moments(values: Array, labels: Array, n_classes: int, tails: TailWeights | None) -> Moments:
    return Moments.of(values, labels, n_classes, None if tails is None else tails(values, labels))


def score_moments(study: Study, projection: Projection, tails: TailWeights | None = None) -> Moments:
    """The class moments of all subjects' scores, merged over chunks."""
    n_classes = study.n_classes

    def of_chunk(table: Table, labels: Array) -> Moments:
        return _moments(projection(table).values, labels, n_classes, tails)

    return reduce(add, study.stream(of_chunk))


def _is_exact(shape: Setting, count: int) -> bool:
    """Whether a normal candidate takes the likelihood of the visits, not conditional scores."""
    return count <= Scores.SPREAD_COLUMNS and not shape["ridge"]


def _uncertain_path(fold: Fold, shapes: list[Setting], counts: list[int]) -> Path:
    whitener = uncertain.standardiser(fold.train)
    train, test = (uncertain.evidence(scores, whitener) for scores in (fold.train, fold.test))
    settings, parts = [], []
    for shape in shapes:
        for count, width in zip(counts, fold.widths(counts), strict=True):
            if _is_exact(shape, count):
                laws = uncertain.class_laws(
                    train.leading(width), fold.labels, shape["covariance"], shape["shrinkage"]
                )
                parts.append(uncertain.log_likelihoods(test.leading(width), *laws))
                settings.append(shape | {"df": np.inf, "n_components": count})
    return Path(settings, np.reshape(parts, (-1, fold.labels.max() + 1, len(test.scores))))


def _uncertain_head(study: Study, projection: Projection, setting: Setting) -> Head:
    parts = list(study.stream(lambda table, _: projection(table)))
    scores = Scores(*(np.concatenate([vars(p)[name] for p in parts]) for name in ("values", "spread")))
    whitener = uncertain.standardiser(scores)
    seen = uncertain.evidence(scores, whitener)
    laws = uncertain.class_laws(seen, study.all_labels, setting["covariance"], setting["shrinkage"])
    return uncertain.UncertainDiscriminant(whitener, *laws, np.log(study.priors))
