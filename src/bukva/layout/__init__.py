"""A page's ink into cells, lines and text."""
