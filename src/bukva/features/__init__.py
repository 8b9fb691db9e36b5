"""One glyph's ink into a vector, and distortions for training."""
