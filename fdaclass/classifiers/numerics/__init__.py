"""Array mathematics that the classifiers are built from."""
