"""Routes about a batch as a whole: its summary, its corrected table, and a model taught from it."""

import os
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from anyio import to_thread
from fastapi import APIRouter, Response

from bukva.api.forms import export_batch
from bukva.web.language import language, said
from bukva.web.schemas import BatchView
from bukva.web.scope import OpenBatch, Served

_TAUGHT = "mine.bukva"

router, served_batch_router = APIRouter(), APIRouter()


@router.get("")
def summary(services: Served, batch: OpenBatch) -> BatchView:
    """The form's title, the progress of the review, and the command that learns from it."""
    command = shlex.join(
        ["bukva", "train", str(batch.path), "--from", services.recipes.served_path, "-o", _TAUGHT]
    )
    shown = os.fsencode(command).decode(errors="replace")  # a path need not be valid Unicode
    return BatchView(title=batch.template.title, counts=batch.counts(), teach_command=shown)


@router.get("/table.{format}", response_class=Response)
def download_table(
    batch: OpenBatch, format: Literal["csv", "xlsx", "jsonl"], translate: bool = False
) -> Response:
    """The corrected table, as `bukva form export` writes it, with or without `--translate`."""
    return download(
        f"table.{format}",
        lambda path: export_batch(batch.path, path, language=language.get(), translate=translate),
    )


@served_batch_router.post("/teach", response_class=Response)
async def teach_copy(services: Served, batch: OpenBatch) -> Response:
    """A model file: the served model, adapted to the reviewed fields. The server keeps its own.

    The header Bukva-Summary says, percent-encoded, what it learnt from and what it gained.
    """

    def learn() -> Response:
        from bukva.api.training import teach

        taught = teach(batch.path, start_from=services.model())
        answer = download(_TAUGHT, taught.model.save)
        answer.headers["bukva-summary"] = quote(said(taught.summary))
        return answer

    return await to_thread.run_sync(learn, limiter=services.teachers)


def download(name: str, write: Callable[[Path], object]) -> Response:
    """The file is gone before the answer starts, so a dropped connection leaves no copy behind."""
    with tempfile.TemporaryDirectory(prefix="bukva-") as folder:
        write(Path(folder, name))
        content = Path(folder, name).read_bytes()
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")
