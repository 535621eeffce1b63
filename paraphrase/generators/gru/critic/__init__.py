"""A small network that tells the GRU's good rewrites from its bad ones."""
