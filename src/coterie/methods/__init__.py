"""The clustering algorithms: the engine of the defaults, and the two papers."""
