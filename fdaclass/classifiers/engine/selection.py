"""Choosing among candidates by their out-of-fold class scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.channels import Array

Setting = dict[str, Any]

SHORTLIST = 48
SHARPNESS = (1.0, 2.0, 4.0, 8.0, 16.0)
"""Typical log odds at which a candidate's loss is taken, in place of a search for the best."""


@dataclass(frozen=True)
class Path:
    """Candidates that share their work, with scores as candidates x classes x held-out rows."""

    settings: list[Setting]
    scores: Array


@dataclass(frozen=True)
class Choice:
    setting: Setting
    scores: Array
    loss: float
    tried: list[tuple[Setting, float]]
    """Every candidate with its cross-validated error."""


def margins(scores: Array, labels: Array) -> Array:
    """How far the true class's score lies above the best other one."""
    if scores.shape[-2] == 2:
        return (scores[..., 1, :] - scores[..., 0, :]) * (2 * labels - 1)
    true = labels == np.arange(scores.shape[-2])[:, None]
    best_other = np.where(true, -np.inf, scores).max(axis=-2)
    return scores[..., labels, np.arange(len(labels))] - best_other


def error_rates(margin: Array, weights: Array) -> Array:
    return ((margin < 0) + 0.5 * (margin == 0)) @ weights


def smooth_losses(margin: Array, weights: Array) -> Array:
    """A bounded log loss of each candidate's margins, at the sharpness that suits it best.

    It tells apart candidates that make the same errors, and one wild subject cannot decide it.
    """
    typical = np.median(np.abs(margin), axis=-1, keepdims=True)
    scaled = (margin / np.maximum(typical, 1e-300)).clip(-50, 50).astype(np.float32)
    losses = [
        -np.log(FLOOR + (1 - FLOOR) * (0.5 + 0.5 * np.tanh(sharpness / 2 * scaled))) @ weights
        for sharpness in SHARPNESS
    ]
    return np.min(losses, axis=0)


FLOOR = 0.02


def select(paths: Iterable[Path], labels: Array, weights: Array, smooth: bool = True) -> Choice:
    """The candidate with the least smooth loss, or the least error; the earliest wins a tie."""
    best: tuple[Setting, Array, float] | None = None
    tried: list[tuple[Setting, float]] = []
    for path in paths:
        margin = margins(path.scores, labels)
        errors = error_rates(margin, weights)
        tried += zip(path.settings, errors.tolist(), strict=True)
        cutoff = np.sort(errors)[:SHORTLIST][-1]
        short = np.flatnonzero(errors <= cutoff + 1e-9)
        losses = smooth_losses(margin[short], weights) if smooth else errors[short]
        winner = int(np.argmax(losses <= losses.min() + 1e-6))
        if best is None or losses[winner] < best[2] - 1e-6:
            best = path.settings[short[winner]], path.scores[short[winner]].copy(), losses[winner]
    assert best is not None
    return Choice(best[0], best[1], float(best[2]), tried)
