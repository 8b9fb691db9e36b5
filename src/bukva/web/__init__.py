"""The local web page and the HTTP API under it."""

from pathlib import Path

STATIC = Path(__file__).parent / "static"
