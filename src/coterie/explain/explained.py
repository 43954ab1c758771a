"""The methods by which every estimator explains itself."""


class Explained:
    """Mixin for `Clusterer`."""
