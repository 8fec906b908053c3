"""R objects in Python, through rpy2. Importing this starts no R."""

from .objects import from_r, labels_from_r

__all__ = ["from_r", "labels_from_r"]
