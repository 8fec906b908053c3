"""FDNN's networks. Only `training` imports torch."""
