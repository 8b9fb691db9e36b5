"""`bukva form detect`."""

from pathlib import Path
from typing import Annotated

import typer

from bukva.cli.common import ModelOption, say
from bukva.messages import Message


def detect(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE|FOLDER...", help="A blank, or filled copies: scans, photos or PDFs."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The template to write.")],
    page: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="WIDTH HEIGHT", help="The paper's size in mm, for a picture that is not A4."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an existing template and its pictures.")
    ] = False,
    model: ModelOption = None,
) -> None:
    """Draft a template from a form that already exists, with its blank and a picture of its fields."""
    from bukva.api.detecting import detect_form

    template, pictures = detect_form(files, output, page, force=force, model=model)
    say(
        Message(
            "detect.found", count=len(template.fields), file=output, pictures=", ".join(map(str, pictures))
        )
    )
