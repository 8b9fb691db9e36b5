"""Routes that keep an exam's key, and sum up its scores."""

from collections import Counter
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, UploadFile
from pydantic import BaseModel, Field

from bukva.errors import BukvaError
from bukva.forms.exam import KeyTable, Tally, blank_key, keys_for, read_key
from bukva.forms.exam.key_table import MAX_COLUMNS, MAX_ROWS
from bukva.web.language import said
from bukva.web.scope import AnyProject, OpenBatch
from bukva.web.upload import read_upload

router = APIRouter()


class KeyRows(BaseModel):
    rows: list[Annotated[list[str], Field(max_length=MAX_COLUMNS)]] = Field(max_length=MAX_ROWS)


class KeyView(KeyRows):
    is_set: bool = Field(description="If not, the rows are the headings of one to be filled in.")
    summary: str = ""
    problem: str = Field("", description="Why the key gives no scores.")


class Statistics(BaseModel):
    scores: list[tuple[float, int]] = Field(description="Each score, with the number of forms that have it.")
    most: float
    unscored: int = Field(description="Forms of a variant that the key lacks.")
    tasks: list[dict[str, Any]]


@router.get("/key")
def get_key(batch: OpenBatch, project: AnyProject) -> KeyView:
    """A project's key.xlsx may have been edited by hand; it then comes into force now."""
    table, summary, problem = batch.key_table, "", ""
    try:
        table = (project and project.key()) or table
        if table:
            summary = next(filter(None, keys_for(table, batch.templates))).summary
            if project:
                project.apply_key(batch)
    except BukvaError as error:
        problem = said(error)
    rows = (table or blank_key(batch.template)).rows
    return KeyView(rows=rows or [[""]], is_set=bool(table), summary=said(summary), problem=problem)


@router.put("/key")
def set_key(batch: OpenBatch, project: AnyProject, key: KeyRows) -> None:
    """Every form is scored anew. A key that does not fit is refused with its `row` and `column`."""
    table = KeyTable("key.xlsx", key.rows)
    keys_for(table, batch.templates)
    if project:
        project.save_key(table)
    batch.set_key(table)


@router.delete("/key", status_code=204)
def delete_key(batch: OpenBatch, project: AnyProject) -> None:
    if project:
        project.save_key(None)
    batch.set_key(None)


@router.post("/key/rows")
def key_rows(file: UploadFile) -> KeyRows:
    """The cells of a key's file, to be checked and then PUT."""
    return KeyRows(rows=read_upload(file, read_key).rows or [[""]])


@router.get("/statistics")
def statistics(batch: OpenBatch) -> Statistics:
    """Of the corrected table. Without a key it is empty."""
    keys = {index: key for index, key in enumerate(batch.keys) if key}
    tallies = {index: Tally(key) for index, key in keys.items()}
    scores: Counter[float | None] = Counter()
    for record in batch.records() if keys else ():
        if record.template in keys and record.status != "failed" and not record.copy_of:
            tallies[record.template].add(record.fields)
            scores[record.score] += 1
    return Statistics(
        scores=sorted((score, count) for score, count in scores.items() if score is not None),
        most=max((key.most(variant) for key in keys.values() for variant in key.variants), default=0),
        unscored=scores[None],
        tasks=[msgspec.structs.asdict(task) for tally in tallies.values() for task in tally.tasks()],
    )
