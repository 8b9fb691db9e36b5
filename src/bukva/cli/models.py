"""`bukva recipes`, `bukva warm-up`, `bukva model` and `bukva table`."""

from pathlib import Path

import click

from bukva.cli.common import encoding_option
from bukva.errors import UsageError
from bukva.messages import Message

model_app = click.Group("model", help="Convert models.")
table_app = click.Group("table", help="Convert letter tables.")


@click.command()
@click.argument("name", required=False, help="Print this recipe as TOML.")
def recipes(name: str | None) -> None:
    """List the recipes, or print one to copy and edit."""
    from bukva.model.recipe import load_recipe, recipe_names, recipe_text

    if name:
        load_recipe(name)
        print(recipe_text(name), end="")
        return
    for known in recipe_names():
        print(f"{known:<18} {load_recipe(known).description}")


@click.command()
def warm_up() -> None:
    """Compile for this processor now, so that no later command waits for it."""
    from bukva.api import warm_up

    warm_up.warm_up()


COMMANDS = recipes, warm_up, model_app, table_app


def _check_table(table: Path, source: str) -> None:
    from bukva.runtime.files import check_apart

    if table.suffix.lower() != ".dbf":
        raise UsageError(Message("cli.dbf_suffix", file=table))
    check_apart(table, [source])


@model_app.command("export")
@click.argument("model")
@click.argument("table", type=Path, metavar="Wghts.dbf")
def export_model(model: str, table: Path) -> None:
    """Write a letters-7x8 network as a FoxPro weight table."""
    from bukva.api.reading import open_model

    _check_table(table, model)
    open_model(model).save(table)


@table_app.command("export")
@click.argument("source", metavar="TABLE", help="DBF, CSV, text or builtin:letters-7x8.")
@click.argument("table", type=Path, metavar="Lttrs.dbf")
@encoding_option
@click.option("--dos", is_flag=True, help="Write cp866 instead of cp1251.")
def export_table(source: str, table: Path, encoding: str | None, dos: bool) -> None:
    """Write a letter table as a FoxPro table."""
    from bukva.datasets.letter_table import read_letters, write_letters
    from bukva.datasets.load import data_path

    _check_table(table, source)
    write_letters(table, read_letters(data_path(source), encoding), "cp866" if dos else "cp1251")
