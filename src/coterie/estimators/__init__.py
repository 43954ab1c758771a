"""The scikit-learn face on `Model`."""
