"""The application: the page's files, the routes, and errors as HTTP answers."""

import mimetypes
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from bukva.errors import BukvaError
from bukva.forms.batch import Batch, Conflict, NotFound
from bukva.forms.values import BrokenRule
from bukva.web import STATIC, downloads, reading, review
from bukva.web.guard import MAX_UPLOAD_BYTES, Access, Guard
from bukva.web.recipes import Recipes
from bukva.web.schemas import About, Refusal

mimetypes.add_type("text/javascript", ".js")  # Windows may call it text/plain, which browsers will not run


def create_app(recipes: Recipes, batch: Batch | None, access: Access) -> FastAPI:
    app = FastAPI(
        title="bukva",
        summary="Reads hand-printed and printed Russian capitals and digits.",
        version=version("bukva"),
        docs_url=None,  # these two pages load their scripts from the internet
        redoc_url=None,
        responses={"4XX": {"model": Refusal, "description": "The request is refused, for this cause."}},
    )
    app.add_middleware(Guard, access=access)
    app.exception_handler(BukvaError)(_refuse)
    app.exception_handler(RequestValidationError)(_refuse_malformed)
    app.exception_handler(ClientDisconnect)(lambda *_: Response(status_code=400))  # nobody is listening
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/api/about")
    async def about() -> About:
        """What this server offers."""
        return About(
            version=app.version,
            model=recipes.served_name,
            recipes=recipes.names,
            has_batch=batch is not None,
            max_upload_bytes=MAX_UPLOAD_BYTES,
        )

    app.include_router(reading.routes(recipes))
    if batch is not None:
        app.include_router(review.routes(batch))
        app.include_router(downloads.routes(batch, recipes))
    return app


async def _refuse(_: Request, error: BukvaError) -> JSONResponse:
    status = 404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict) else 422
    refusal = Refusal(detail=str(error), can_force=isinstance(error, BrokenRule))
    return JSONResponse(refusal.model_dump(exclude_defaults=True), status)


async def _refuse_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    place = [part for part in first["loc"] if isinstance(part, str)][:2][-1]  # "body", then the name
    return JSONResponse({"detail": f"{place}: {first['msg']}"}, 422)
