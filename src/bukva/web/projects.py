"""Routes that keep projects, take their scans, have them read, and teach them."""

from contextlib import suppress

import numpy as np
from anyio import to_thread
from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from bukva.api.projects import Project
from bukva.errors import BukvaError
from bukva.forms.batch import Counts, NotFound
from bukva.web.background import Readings, ReadingView
from bukva.web.language import said
from bukva.web.pictures import picture_url
from bukva.web.scans import RAW_BODY, ScanName, StoredScan, receive_scan
from bukva.web.scope import NamedProject, Served

_CODE_SIDE = 256  # pixels: more than any QR code of an address has modules

router = APIRouter(prefix="/projects", tags=["projects"])


class Naming(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(max_length=200, description="What a folder's name may not hold becomes a hyphen.")


class NewProject(Naming):
    example: bool = Field(False, description="Fill it with a simulated exam.")


class ProjectView(BaseModel):
    name: str
    changed: float = Field(description="Seconds since 1970.")
    counts: Counts | None = Field(description="Null until the project has a form.")
    reading: ReadingView
    is_taught: bool


class WorkspaceView(BaseModel):
    folder: str
    projects: list[ProjectView] = Field(description="The last one changed comes first.")


class Gain(BaseModel):
    summary: str
    is_adopted: bool = Field(
        description="False if the new model read the fields set aside worse, and was dropped."
    )


class PhoneLink(BaseModel):
    url: str
    picture: str = Field(description="Its QR code, as a data URL.")


def _view(project: Project, readings: Readings) -> ProjectView:
    counts, reading = None, readings.view(project)  # in this order, "idle" never comes with older counts
    try:
        with project.open_batch() as batch:
            counts = batch.counts()
    except NotFound:
        pass
    except BukvaError as error:  # a damaged project must still be listed, to be deleted
        reading = ReadingView(state="stopped", error=said(error))
    changed = project.folder.stat().st_mtime
    return ProjectView(
        name=project.name, changed=changed, counts=counts, reading=reading, is_taught=bool(project.model())
    )


@router.get("")
def list_projects(services: Served) -> WorkspaceView:
    workspace, views = services.readings.workspace, []
    for project in workspace.projects():
        with suppress(FileNotFoundError):  # deleted meanwhile
            views.append(_view(project, services.readings))
    folder = str(workspace.folder).encode(errors="replace").decode()  # a path need not be valid Unicode
    return WorkspaceView(folder=folder, projects=sorted(views, key=lambda view: -view.changed))


@router.post("", status_code=201)
def create_project(services: Served, new: NewProject) -> ProjectView:
    """A name that is taken gets a number."""
    project = services.readings.workspace.create(new.name, example=new.example)
    services.readings.start(project)
    return _view(project, services.readings)


@router.get("/{project}")
def get_project(services: Served, project: NamedProject) -> ProjectView:
    return _view(project, services.readings)


@router.patch("/{project}")
def rename_project(services: Served, project: NamedProject, naming: Naming) -> ProjectView:
    services.phones.close(project)
    with services.readings.paused(project) as was_reading:
        renamed = services.readings.workspace.rename(project, naming.name)
    if was_reading:
        services.readings.start(renamed)
    return _view(renamed, services.readings)


@router.delete("/{project}", status_code=204)
def delete_project(services: Served, project: NamedProject) -> None:
    """With its scans, its batch and everything else in its folder."""
    services.phones.close(project)
    services.readings.stop(project)
    services.readings.workspace.delete(project)


@router.put("/{project}/scans", openapi_extra=RAW_BODY)
async def add_scan(request: Request, services: Served, project: NamedProject, name: ScanName) -> StoredScan:
    """The body is one file. It replaces none, and is read at the next POST to `reading`."""
    return await receive_scan(request, name, project, services.readings)


@router.post("/{project}/reading", status_code=202)
def start_reading(services: Served, project: NamedProject) -> ReadingView:
    """Read the new scans in the background. Without a form they wait until one is saved."""
    services.readings.start(project)
    return services.readings.view(project)


@router.delete("/{project}/reading")
def stop_reading(services: Served, project: NamedProject) -> ReadingView:
    """What has been read stays."""
    services.readings.stop(project)
    return services.readings.view(project)


@router.post("/{project}/model")
async def teach_project(services: Served, project: NamedProject) -> Gain:
    """Learn from the reviewed fields, and read the others again with the new model."""

    def learn() -> Gain:
        from bukva.api.training import teach

        project.open_batch().close()
        taught = teach(project.batch_file, start_from=services.model())
        if is_adopted := taught.right_after >= taught.right_before:
            with services.readings.paused(project):
                project.use_model(taught.model)
            services.readings.start(project)
        return Gain(summary=said(taught.summary), is_adopted=is_adopted)

    return await to_thread.run_sync(learn, limiter=services.teachers)


@router.delete("/{project}/model", status_code=204)
def forget_model(services: Served, project: NamedProject) -> None:
    """Go back to the served model."""
    if project.model():
        with services.readings.paused(project):
            project.use_model(None)
        services.readings.start(project)


@router.get("/{project}/phone")
def phone_links(services: Served, project: NamedProject) -> list[PhoneLink]:
    """The open addresses at which a phone can add scans: one for each of this computer's local networks."""
    return [PhoneLink(url=url, picture=_qr_code(url)) for url in services.phones.urls(project)]


@router.post("/{project}/phone")
def connect_phone(services: Served, project: NamedProject) -> list[PhoneLink]:
    """Open them for an hour."""
    services.phones.open(project, services.readings)
    return phone_links(services, project)


@router.delete("/{project}/phone", status_code=204)
def disconnect_phone(services: Served, project: NamedProject) -> None:
    services.phones.close(project)


def _qr_code(text: str) -> str:
    import zxingcpp

    code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    return picture_url(np.array(zxingcpp.write_barcode_to_image(code)), _CODE_SIDE, "png")
