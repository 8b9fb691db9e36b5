"""Receives one scan into a project, a piece at a time."""

import os
from typing import Annotated

import anyio
from fastapi import Query, Request
from pydantic import BaseModel, Field

from bukva.api.projects import Project, safe_name
from bukva.errors import InputError
from bukva.imaging.folders import is_picture_name
from bukva.messages import Message
from bukva.web.background import Readings

ScanName = Annotated[
    str, Query(min_length=1, max_length=1000, description="The file's name, perhaps in folders.")
]
RAW_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


class StoredScan(BaseModel):
    file: str = Field(
        description="Its name in the project, which has a number if another file had that name."
    )
    is_new: bool


async def receive_scan(request: Request, name: str, project: Project, readings: Readings) -> StoredScan:
    if not is_picture_name(safe_name(name.replace("\\", "/").rpartition("/")[2], is_file=True)):
        raise InputError(name, Message("web.not_a_scan"))
    with project.incoming() as folder:
        async with await anyio.open_file(folder / "scan", "wb") as file:
            async for piece in request.stream():
                await file.write(piece)
            await file.flush()
            await anyio.to_thread.run_sync(
                os.fsync, file.wrapped.fileno()
            )  # a phone's photo exists nowhere else
        path, is_new = await anyio.to_thread.run_sync(project.keep, folder / "scan", project.scans, name)
    if is_new:
        readings.note_unread(project)
    return StoredScan(file=path.relative_to(project.scans).as_posix(), is_new=is_new)
