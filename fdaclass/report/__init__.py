"""Summaries and plots, drawn from plain results."""
