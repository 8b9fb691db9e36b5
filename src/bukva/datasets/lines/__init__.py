"""Labelled lines: simulated, or from a list of pictures and their texts."""
