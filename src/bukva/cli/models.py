"""`bukva recipes`, `bukva model` and `bukva table`."""

from pathlib import Path
from typing import Annotated

import typer

from bukva.cli.common import EncodingOption, new_app
from bukva.errors import UsageError

model_app = new_app("Convert models.")
table_app = new_app("Convert letter tables.")


def recipes(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Print this recipe as TOML.")] = None,
) -> None:
    """List the recipes, or print one to copy and edit."""
    from bukva.model.recipe import load_recipe, recipe_names, recipe_text

    if name:
        load_recipe(name)
        print(recipe_text(name), end="")
        return
    for known in recipe_names():
        print(f"{known:<18} {load_recipe(known).description}")


def _require_dbf(path: Path) -> None:
    if path.suffix.lower() != ".dbf":
        raise UsageError(f"{path}: the table's name must end in .dbf")


@model_app.command("export")
def export_model(
    model: Annotated[str, typer.Argument(metavar="MODEL")],
    table: Annotated[Path, typer.Argument(metavar="Wghts.dbf")],
) -> None:
    """Write a letters-7x8 network as a FoxPro weight table."""
    from bukva.api.reading import open_model

    _require_dbf(table)
    open_model(model).save(table)


@table_app.command("export")
def export_table(
    source: Annotated[str, typer.Argument(metavar="TABLE", help="DBF, CSV, text or builtin:letters-7x8.")],
    table: Annotated[Path, typer.Argument(metavar="Lttrs.dbf")],
    encoding: EncodingOption = None,
    dos: Annotated[bool, typer.Option("--dos", help="Write cp866 instead of cp1251.")] = False,
) -> None:
    """Write a letter table as a FoxPro table."""
    from bukva.datasets.letter_table import read_letters, write_letters
    from bukva.datasets.load import data_path

    _require_dbf(table)
    write_letters(table, read_letters(data_path(source), encoding), "cp866" if dos else "cp1251")
