"""The errors that bad input raises. Each message says what was found, where, and what to do."""


class DataError(ValueError):
    """The data, or the file that holds it, cannot be used as it is."""


class ModelFileError(ValueError):
    """The model file is damaged, foreign, or from a newer release."""
