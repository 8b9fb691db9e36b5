"""TOML into typed settings."""

from typing import Any, TypeVar

import msgspec

from bukva.errors import InputError

Settings = TypeVar("Settings")
# The keys of recipes and templates whose values are fixed words, which may be typed in any case.
_KEYWORDS = {"type", "kind", "views", "activation", "loss", "optimizer", "derivative", "dtype", "reduction"}


def parse_toml(text: str, kind: type[Settings], name: object) -> Settings:
    """Parse `text` as a `kind`, naming the file `name` and the key when something is wrong."""
    try:
        return msgspec.convert(_lowered(msgspec.toml.decode(text)), kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        raise InputError(name, cause.replace("Object missing required field", "missing key")) from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(name, f"not valid TOML: {error}") from error


def _lowered(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _lowered(part, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_lowered(part, key) for part in value]
    return value.lower() if isinstance(value, str) and key in _KEYWORDS else value
