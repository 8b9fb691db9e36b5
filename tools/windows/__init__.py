"""Builds the zip for Windows computers that have no Python, and tries it under Wine."""
