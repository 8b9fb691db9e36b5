"""What every application that listens has: the guard, the refusals and the page's files."""

import mimetypes
from typing import Any

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from bukva.web import STATIC
from bukva.web.guard import Access, Guard
from bukva.web.refusals import answer_errors

# Windows may call them text/plain, which browsers will not use.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")


def guarded_app(access: Access, **described: Any) -> FastAPI:
    app = FastAPI(docs_url=None, redoc_url=None, **described)  # those two load scripts from the internet
    app.add_middleware(Guard, access=access)
    answer_errors(app)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app
