"""Judging classifiers on a user's data."""
