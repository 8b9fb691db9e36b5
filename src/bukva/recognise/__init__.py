"""A region of a page into a lattice of scores, and so into its reading."""
