"""Tells the user of a long wait that they did not ask for."""

import logging
from collections.abc import Callable

listener: Callable[[str], None] = logging.getLogger("bukva").info
_said: set[str] = set()


def once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        listener(message)
