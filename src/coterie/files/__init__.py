"""Reading the files that people have, and writing labels beside their rows."""
