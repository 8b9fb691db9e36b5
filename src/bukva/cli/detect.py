"""`bukva form detect`."""

from pathlib import Path

import click

from bukva.cli.common import model_option, say
from bukva.messages import Message


@click.command()
@click.argument(
    "files",
    nargs=-1,
    required=True,
    type=Path,
    metavar="FILE|FOLDER...",
    help="A blank, or filled copies: scans, photos or PDFs.",
)
@click.option("--output", "-o", required=True, type=Path, help="The template to write.")
@click.option(
    "--page",
    nargs=2,
    type=float,
    metavar="WIDTH HEIGHT",
    help="The paper's size in mm, for a picture that is not A4.",
)
@click.option("--force", is_flag=True, help="Replace an existing template and its pictures.")
@model_option
def detect(
    files: tuple[Path, ...], output: Path, page: tuple[float, float] | None, force: bool, model: str | None
) -> None:
    """Draft a template from a form that already exists, with its blank and a picture of its fields."""
    from bukva.api.detecting import detect_form

    template, pictures = detect_form(files, output, page, force=force, model=model)
    say(
        Message(
            "detect.found", count=len(template.fields), file=output, pictures=", ".join(map(str, pictures))
        )
    )
