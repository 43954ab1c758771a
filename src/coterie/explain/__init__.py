"""What defines each cluster, in the user's own words."""
