"""`bukva serve`."""


def serve() -> None:
    """Start the local web page."""
