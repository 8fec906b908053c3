"""The shared base, the selection engine, and one file per method."""
