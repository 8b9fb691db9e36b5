"""Reads hand-printed and printed Russian: characters, lines, tables and forms."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bukva.errors import BukvaError, InputError, TrainingError, UsageError

if TYPE_CHECKING:
    from bukva.api.explaining import explain
    from bukva.api.forms import read_forms
    from bukva.api.reading import read, read_lines, read_pages
    from bukva.api.training import evaluate, evaluate_lines, train
    from bukva.model.model import Model
    from bukva.results import Character, Reading

__all__ = [
    "BukvaError",
    "Character",
    "InputError",
    "Model",
    "Reading",
    "TrainingError",
    "UsageError",
    "evaluate",
    "evaluate_lines",
    "explain",
    "read",
    "read_forms",
    "read_lines",
    "read_pages",
    "train",
]

# Imported on first use, so that `bukva --help` does not wait for Numba.
_HOMES = {
    "Character": "results",
    "Model": "model.model",
    "Reading": "results",
    "evaluate": "api.training",
    "evaluate_lines": "api.training",
    "explain": "api.explaining",
    "read": "api.reading",
    "read_forms": "api.forms",
    "read_lines": "api.reading",
    "read_pages": "api.reading",
    "train": "api.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bukva' has no attribute {name!r}")
    return getattr(import_module(f"bukva.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
