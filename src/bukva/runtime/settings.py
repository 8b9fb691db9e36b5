"""TOML into typed settings."""

import re
from typing import Any, TypeVar

import msgspec

from bukva.errors import InputError
from bukva.messages import Message

Settings = TypeVar("Settings")
# The keys of recipes and templates whose values are fixed words, which may be typed in any case.
_KEYWORDS = {"type", "kind", "views", "activation", "loss", "optimizer", "derivative", "dtype", "reduction"}


def parse_toml(text: str, kind: type[Settings], name: object) -> Settings:
    """Parse `text` as a `kind`, naming the file `name` and the key when something is wrong."""
    try:
        return msgspec.convert(_lowered(msgspec.toml.decode(text)), kind)
    except msgspec.ValidationError as error:
        raise InputError(name, validation_cause(error)) from error
    except (msgspec.DecodeError, RecursionError) as error:
        if line := re.search(r"at line (\d+)", str(error)):
            raise InputError(name, Message("runtime.not_toml_at", detail=error, line=line[1])) from error
        raise InputError(name, Message("runtime.not_toml", detail=error)) from error


def validation_cause(error: msgspec.ValidationError) -> Message:
    """What msgspec found wrong and where, or the message that a `__post_init__` raised."""
    detail, _, place = str(error).partition(" - at `$")
    key = detail.partition("`")[2].removesuffix("`")
    if error.__cause__ and error.__cause__.args and isinstance(error.__cause__.args[0], Message):
        cause = error.__cause__.args[0]
    elif detail.startswith("Object contains unknown field"):
        cause = Message("runtime.unknown_key", key=key)
    elif detail.startswith("Object missing required field"):
        cause = Message("runtime.missing_key", key=key)
    else:
        cause = Message("runtime.wrong_value", detail=detail)
    return Message("runtime.at_key", cause=cause, key=place.strip(".`")) if place else cause


def _lowered(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _lowered(part, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_lowered(part, key) for part in value]
    return value.lower() if isinstance(value, str) and key in _KEYWORDS else value
