"""The application: the page's files and the routes."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from bukva.forms.batch import Batch
from bukva.imaging.folders import SUFFIXES
from bukva.web import (
    characters,
    downloads,
    exam,
    form_reading,
    projects,
    reading,
    results,
    review,
    templates,
)
from bukva.web.background import Readings
from bukva.web.guard import MAX_SCAN_BYTES, MAX_UPLOAD_BYTES, Access
from bukva.web.guarded_app import guarded_app
from bukva.web.markup import markup
from bukva.web.recipes import Recipes
from bukva.web.schemas import About, Refusal
from bukva.web.scope import NAMED, Services


def create_app(recipes: Recipes, batch: Batch | None, access: Access, readings: Readings) -> FastAPI:
    app = guarded_app(
        access,
        title="bukva",
        summary="Reads hand-printed Russian: characters, pages, tables and forms.",
        version=version("bukva"),
        responses={"4XX": {"model": Refusal, "description": "The request is refused, for this cause."}},
    )
    app.state.services = Services(recipes, batch, readings)

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        return HTMLResponse(markup("index.html"))

    @app.get("/api/about")
    async def about() -> About:
        """What this server offers."""
        return About(
            version=app.version,
            model=recipes.served_name,
            recipes=recipes.names,
            has_batch=batch is not None,
            max_upload_bytes=MAX_UPLOAD_BYTES,
            max_scan_bytes=MAX_SCAN_BYTES,
            suffixes=sorted(SUFFIXES),
        )

    for router in (reading.router, form_reading.router, projects.router, templates.router):
        app.include_router(router, prefix="/api")
    for router in (review.router, characters.router, results.router, exam.router, downloads.router):
        app.include_router(router, prefix="/api/batch", tags=["batch"])
        app.include_router(
            router, prefix="/api/projects/{project}/batch", tags=["a project's batch"], dependencies=[NAMED]
        )
    app.include_router(downloads.served_batch_router, prefix="/api/batch", tags=["batch"])
    return app
