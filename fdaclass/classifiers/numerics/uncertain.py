"""Class likelihoods of sparse visits, from conditional scores and their uncertainty.

Whiten the scores so that, ignoring labels, they are standard normal. A subject's visits then
enter any normal class likelihood only through its conditional scores m and their reliability
R = I - Var(scores | visits). For class mean u and covariance I + D, with a = m - R u, the log
likelihood is m'u - u'Ru/2 - log|I + RD|/2 + a'D(I + RD)^-1 a/2, plus a term free of the class.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...data.channels import Array
from ...scores.projection import Scores
from .discriminant import whiteners

PRIOR_INFORMATION = 1.0
"""In fully observed subjects: what holds a class to the overall law where no one was seen."""


@dataclass(frozen=True)
class Evidence:
    scores: Array
    reliability: Array

    def leading(self, width: int) -> Self:
        return type(self)(self.scores[:, :width], self.reliability[:, :width, :width])


def standardiser(scores: Scores) -> Array:
    assert scores.spread is not None
    values = scores.values[:, : scores.spread.shape[1]]
    total = values.T @ values / len(values) + scores.spread.mean(axis=0)
    return whiteners(total + np.diag(1e-9 * total.diagonal() + 1e-14 * total.max()))


def evidence(scores: Scores, whitener: Array) -> Evidence:
    assert scores.spread is not None
    size = len(whitener)
    variances, axes = np.linalg.eigh(whitener @ scores.spread[:, :size, :size] @ whitener.T)
    reliability = (axes * (1 - variances).clip(0, 1)[:, None]) @ axes.swapaxes(1, 2)
    return Evidence(scores.values[:, :size] @ whitener.T, reliability)


def class_laws(
    seen: Evidence, labels: Array, covariance: str, shrinkage: float
) -> tuple[Array, Array]:
    """Each class's mean u and excess covariance D, by weighted least squares on the moments."""
    size, classes = seen.scores.shape[1], range(labels.max() + 1)
    means, informations, targets = [], [], []
    for k in classes:
        m, r = seen.scores[labels == k], seen.reliability[labels == k]
        means.append(
            np.linalg.solve(r.sum(axis=0) + PRIOR_INFORMATION * np.eye(size), m.sum(axis=0))
        )
        residual, flat = m - r @ means[-1], r.reshape(len(r), -1)
        products = (flat.T @ flat).reshape((size,) * 4).swapaxes(1, 2)
        informations.append(products.reshape(size**2, size**2))
        targets.append((residual.T @ residual - r.sum(axis=0)).ravel())
    free = np.eye(size, dtype=bool).ravel() | (covariance != "diagonal")
    information = np.array([*informations, sum(informations)])[:, free][:, :, free]
    information += PRIOR_INFORMATION * np.eye(free.sum())
    excess = np.zeros((len(information), size**2))
    target = np.array([*targets, sum(targets)])[:, free, None]
    excess[:, free] = np.linalg.solve(information, target)[..., 0]
    blend = (1 - shrinkage) * excess[:-1] + shrinkage * excess[-1]
    values, axes = np.linalg.eigh(blend.reshape(-1, size, size))
    return np.array(means), (axes * values.clip(-0.97)[:, None]) @ axes.swapaxes(1, 2)


def log_likelihoods(seen: Evidence, means: Array, excess: Array) -> Array:
    """Classes x subjects."""
    pulled = (seen.reliability @ means.T).transpose(2, 0, 1)
    residual = seen.scores - pulled
    system = np.eye(means.shape[1]) + seen.reliability @ excess[:, None]
    solved = np.linalg.solve(system, residual[..., None])[..., 0]
    linear = ((seen.scores - pulled / 2) * means[:, None]).sum(axis=-1)
    return linear + (((residual @ excess) * solved).sum(axis=-1) - np.linalg.slogdet(system)[1]) / 2


@dataclass(frozen=True)
class UncertainDiscriminant:
    whitener: Array
    means: Array
    excess: Array
    log_priors: Array

    def __call__(self, scores: Scores) -> Array:
        seen = evidence(scores, self.whitener)
        return log_likelihoods(seen, self.means, self.excess) + self.log_priors[:, None]
