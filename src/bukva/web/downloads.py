"""Routes about a batch as a whole: its summary, its corrected table, and a model taught from it."""

import os
import shlex
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response

from bukva.forms.batch import Batch
from bukva.forms.batch.export import write_table
from bukva.web.recipes import SERVED, Recipes
from bukva.web.schemas import BatchView

_TAUGHT = "mine.bukva"


def routes(batch: Batch, recipes: Recipes) -> APIRouter:
    router, teaching = APIRouter(prefix="/api/batch", tags=["review"]), threading.Lock()

    @router.get("")
    def summary() -> BatchView:
        """The form's title, the progress of the review, and the command that learns from it."""
        command = shlex.join(
            ["bukva", "train", str(batch.path), "--from", recipes.served_path, "-o", _TAUGHT]
        )
        shown = os.fsencode(command).decode(errors="replace")  # a path need not be valid Unicode
        return BatchView(title=batch.template.title, counts=batch.counts(), teach_command=shown)

    @router.get("/table.{format}", response_class=Response)
    def table(format: Literal["csv", "xlsx", "jsonl"]) -> Response:
        """The corrected table, as `bukva form export` writes it."""
        return _download(f"table.{format}", lambda path: write_table(batch.records(), batch.template, path))

    @router.post("/teach", response_class=Response)
    def teach() -> Response:
        """A model file: the served model, adapted to the reviewed fields. The server keeps its own."""
        from bukva.api.training import train

        with teaching:
            return _download(_TAUGHT, train(batch.path, start_from=recipes.get(SERVED).model).save)

    return router


def _download(name: str, write: Callable[[Path], None]) -> Response:
    """The file is gone before the answer starts, so a dropped connection leaves no copy behind."""
    with tempfile.TemporaryDirectory(prefix="bukva-") as folder:
        write(Path(folder, name))
        content = Path(folder, name).read_bytes()
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")
