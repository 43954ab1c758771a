"""What the defaults share."""
