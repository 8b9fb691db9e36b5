"""Folders, archives, IDX files, letter tables and fonts into labelled glyphs."""
