"""Errors as HTTP answers."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from bukva.api.editing import ChangedElsewhere
from bukva.errors import BukvaError
from bukva.forms.batch import Conflict, NotFound
from bukva.forms.exam import KeyMisfit
from bukva.forms.values import BrokenRule
from bukva.messages import Message, code_of
from bukva.web.language import said
from bukva.web.schemas import Refusal


def refusal(
    status: int, cause: object, headers: dict[str, str] | None = None, **more: object
) -> JSONResponse:
    """`more` are the other members of `Refusal`."""
    answer = Refusal.model_validate({"detail": said(cause), "code": code_of(cause), **more})
    return JSONResponse(answer.model_dump(exclude_defaults=True), status, headers)


def answer_errors(app: FastAPI) -> None:
    app.exception_handler(BukvaError)(_refuse)
    app.exception_handler(HTTPException)(_refuse_request)
    app.exception_handler(RequestValidationError)(_refuse_malformed)
    app.exception_handler(ClientDisconnect)(lambda *_: Response(status_code=400))  # nobody is listening


async def _refuse(_: Request, error: BukvaError) -> JSONResponse:
    if isinstance(error, KeyMisfit):
        return refusal(422, error.cause, row=error.row, column=error.column)
    status = (
        404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict | ChangedElsewhere) else 422
    )
    return refusal(status, error, can_force=isinstance(error, BrokenRule))


async def _refuse_request(_: Request, error: HTTPException) -> JSONResponse:
    cause = (
        error.detail if isinstance(error.detail, Message) else Message("web.no_route", detail=error.detail)
    )
    return refusal(error.status_code, cause, dict(error.headers or {}))


async def _refuse_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    place = [part for part in first["loc"] if isinstance(part, str)][:2][-1]  # "body", then the name
    return refusal(422, Message("web.malformed", place=place, detail=first["msg"]))
