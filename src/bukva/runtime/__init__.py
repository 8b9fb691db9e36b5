"""What serves every package: kernels, workers, atomic files."""
