"""A lattice, a grammar and language statistics into a value, its confidence and a reason for doubt."""
