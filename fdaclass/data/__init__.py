"""The one container, and every way into it."""
