"""Tells the user of what they did not ask for: a long wait, or a file that was set aside."""

import logging
from collections.abc import Callable

listener: Callable[[str], None] = logging.getLogger("bukva").info
_said: set[str] = set()


def tell(message: str) -> None:
    listener(message)


def once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        tell(message)
