"""The two forms that rows take inside coterie, and how users' data gets into them."""
