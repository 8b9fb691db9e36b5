"""Simulated pages and scans for tests and benchmarks."""
