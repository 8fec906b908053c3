"""Models whose Bayes risk is known, the minimax rates, and studies of the excess risk."""

from .catalogue import hyperrectangle, model, sobolev
from .karhunen_loeve import KLModel
from .rates import critical_frequency, minimax_rate, network_orders, optimal_truncation
from .runner import study

__all__ = [
    "KLModel",
    "critical_frequency",
    "hyperrectangle",
    "minimax_rate",
    "model",
    "network_orders",
    "optimal_truncation",
    "sobolev",
    "study",
]
