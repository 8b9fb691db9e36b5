"""Routes that review doubtful characters, many at a time."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, Field

from bukva.errors import UsageError
from bukva.forms.batch import Batch, Conflict
from bukva.messages import Message
from bukva.web.language import said
from bukva.web.review import checked_revision, revision_of, script_of
from bukva.web.schemas import Limit, Offset, Revision, Script
from bukva.web.scope import OpenBatch

MAX_VERDICTS = 1000  # in one request, which is one transaction

router = APIRouter()


class Tally(BaseModel):
    text: str
    count: int


class Spot(BaseModel):
    field: int
    revision: Revision
    index: int = Field(ge=0, description="Among the characters of the field's reading.")


class CharacterView(Spot):
    confidence: float
    script: Script


class Verdict(Spot):
    text: str = Field(max_length=2, description="What the character is.")


class Outcome(BaseModel):
    settled: int
    changes: list[Spot] = Field(description="What to send to undo this.")
    refusal: str = Field(description="Why the others were not saved.")


@router.get("/characters")
def kinds(batch: OpenBatch) -> list[Tally]:
    """How many doubtful characters were read as each; the commonest first."""
    return [Tally(text=text, count=count) for text, count in batch.doubtful_characters().items()]


@router.get("/characters/sheet")
def sheet(
    batch: OpenBatch, text: Annotated[str, Query(max_length=10)], offset: Offset = 0, limit: Limit = 48
) -> list[CharacterView]:
    with batch.transaction():
        found = [(each, batch.field(each.field)) for each in batch.characters(text, offset, limit)]
    return [
        CharacterView(
            field=stored.id,
            revision=revision_of(stored),
            index=each.index,
            confidence=each.confidence,
            script=script_of(stored.field),
        )
        for each, stored in found
    ]


@router.get("/fields/{field}/characters/{index}", response_class=Response)
def character_image(batch: OpenBatch, field: int, index: int) -> Response:
    return Response(batch.character_image(field, index), media_type="image/png")


@router.post("/characters")
def settle(batch: OpenBatch, verdicts: Annotated[list[Verdict], Body(max_length=MAX_VERDICTS)]) -> Outcome:
    """A field is reviewed once all its doubtful characters are settled, if its rule then holds."""
    return _settle(batch, verdicts, [each.text for each in verdicts])


@router.post("/characters/undo")
def unsettle(batch: OpenBatch, changes: Annotated[list[Spot], Body(max_length=MAX_VERDICTS)]) -> Outcome:
    return _settle(batch, changes[::-1], [None] * len(changes))


def _settle(batch: Batch, spots: Sequence[Spot], texts: Sequence[str | None]) -> Outcome:
    """Those whose fields have changed meanwhile are left as they are."""
    done: list[Spot] = []
    revisions: dict[int, str] = {}  # of each field that this has changed
    cause = ""
    with batch.transaction(write=True):
        for spot, text in zip(spots, texts, strict=True):
            try:
                if spot.field not in revisions:
                    checked_revision(batch.field(spot.field), spot.revision)
                revisions[spot.field] = revision_of(batch.settle(spot.field, spot.index, text))
                done.append(spot)
            except (Conflict, UsageError) as error:
                cause = error.message
    changes = [Spot(field=spot.field, revision=revisions[spot.field], index=spot.index) for spot in done]
    refusal = cause and Message("web.partly_settled", count=len(spots) - len(done), cause=cause)
    return Outcome(settled=len(done), changes=changes, refusal=said(refusal))
