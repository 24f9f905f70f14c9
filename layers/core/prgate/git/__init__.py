"""Changes and trees from a local clone."""
