"""A summary as text, HTML, a plot or a frame."""
