"""A form's description: its TOML file, checked, with every repeated field and cell worked out."""

from bukva.forms.template.entry import keys_of
from bukva.forms.template.fields import (
    COLUMNS,
    MAX_PAGES,
    SEPARATOR,
    VERSION,
    Field,
    Kind,
    Rectangle,
    Shape,
    Template,
    tidy,
)
from bukva.forms.template.loading import load_template, parse_field, parse_template

__all__ = [
    "COLUMNS",
    "MAX_PAGES",
    "SEPARATOR",
    "VERSION",
    "Field",
    "Kind",
    "Rectangle",
    "Shape",
    "Template",
    "keys_of",
    "load_template",
    "parse_field",
    "parse_template",
    "tidy",
]
