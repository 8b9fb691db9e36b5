"""TOML into typed settings."""

from typing import TypeVar

import msgspec

from bukva.errors import InputError

Settings = TypeVar("Settings")


def parse_toml(text: str, kind: type[Settings], name: object) -> Settings:
    """Parse `text` as a `kind`, naming the file `name` and the key when something is wrong."""
    try:
        return msgspec.toml.decode(text, type=kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("Object contains unknown field", "unknown key").replace("`$.", "`")
        raise InputError(name, cause.replace("Object missing required field", "missing key")) from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(name, f"not valid TOML: {error}") from error
