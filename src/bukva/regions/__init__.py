"""A page into lines, rows of cells, boxes and tables."""
