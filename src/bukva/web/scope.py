"""What a route works on: the server's services, the project that its path names, and a batch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated

from anyio import CapacityLimiter
from fastapi import Depends, Request

from bukva.api.projects import Project
from bukva.api.reading import open_model
from bukva.forms.batch import Batch, NotFound
from bukva.messages import Message
from bukva.model.model import Model
from bukva.web.background import Readings
from bukva.web.phone import PhoneLinks
from bukva.web.recipes import SERVED, Recipes

READERS = 4  # uploads read at once; the rest wait, which bounds the memory and leaves threads for review


@dataclass
class Services:
    recipes: Recipes
    batch: Batch | None  # that of --batch
    readings: Readings
    phones: PhoneLinks = field(default_factory=PhoneLinks)
    readers: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(READERS))
    teachers: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))

    def model(self, project: Project | None = None) -> Model:
        """The one that the project was taught, or else the served one."""
        taught = project and project.model()
        return open_model(taught) if taught else self.recipes.get(SERVED).model


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Served = Annotated[Services, Depends(_services)]


async def _project(services: Served, project: str) -> Project:
    return services.readings.workspace.project(project)


async def _project_if_any(services: Served, request: Request) -> Project | None:
    name = request.path_params.get("project")
    return None if name is None else await _project(services, name)


NamedProject = Annotated[Project, Depends(_project)]
AnyProject = Annotated[Project | None, Depends(_project_if_any)]
NAMED = Depends(_project)  # declares the path's parameter for routes that also serve --batch


def _batch(services: Served, project: AnyProject) -> Iterator[Batch]:
    """A project's is open only for the request, as Windows cannot rename or delete a folder with an open file."""
    if project:
        with project.open_batch() as batch:
            yield batch
    elif services.batch:
        yield services.batch
    else:
        raise NotFound(Message("web.no_batch"))


OpenBatch = Annotated[Batch, Depends(_batch, scope="function")]
