"""A second, short-lived server on the local network, to which a phone can send photos and do nothing else."""

import ipaddress
import secrets
import socket
import threading
from contextlib import suppress

import ifaddr
import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from bukva.api.projects import Project
from bukva.errors import UsageError
from bukva.messages import Message
from bukva.web.background import Readings
from bukva.web.guard import Access
from bukva.web.guarded_app import guarded_app
from bukva.web.markup import markup
from bukva.web.scans import ScanName, receive_scan

LIFETIME = 3600  # seconds: enough to photograph a year group's papers


def local_addresses() -> list[str]:
    """This computer's addresses on private networks, those of a home or school router first."""
    found = {
        ipaddress.ip_address(ip.ip)
        for each in ifaddr.get_adapters()
        for ip in each.ips
        if isinstance(ip.ip, str)
    }
    private = (each for each in found if each.is_private and not (each.is_loopback or each.is_link_local))
    return [
        str(each) for each in sorted(private, key=lambda each: (not str(each).startswith("192."), int(each)))
    ]


class _Link:
    def __init__(self, project: Project, readings: Readings) -> None:
        listeners = []
        for address in local_addresses():
            with suppress(OSError):  # an adapter that is switched off still has one
                listeners.append(socket.create_server((address, 0)))
        if not listeners:
            raise UsageError(Message("web.no_network"))
        self.project, token = project.name, secrets.token_urlsafe(16)
        self.urls = ["http://{}:{}/?token={}".format(*each.getsockname(), token) for each in listeners]
        app = _camera_app(project, readings, Access(listeners[0].getsockname()[0], token))
        config = uvicorn.Config(
            app, log_level="error", ws="none", proxy_headers=False, timeout_graceful_shutdown=1
        )
        self._server = uvicorn.Server(config)
        self.thread = threading.Thread(target=self._server.run, args=[listeners], daemon=True)
        self._timer = threading.Timer(LIFETIME, self.close)
        self._timer.daemon = True
        self.thread.start()
        self._timer.start()

    def close(self) -> None:
        self._timer.cancel()
        self._server.should_exit = True
        self.thread.join()


class PhoneLinks:
    """At most one is open, to one project. Threads may share it."""

    def __init__(self) -> None:
        self._link: _Link | None = None
        self._lock = threading.Lock()

    def urls(self, project: Project) -> list[str]:
        link = self._link
        return link.urls if link and link.project == project.name and link.thread.is_alive() else []

    def open(self, project: Project, readings: Readings) -> None:
        with self._lock:
            if not self.urls(project):
                if self._link:
                    self._link.close()
                self._link = _Link(project, readings)

    def close(self, project: Project) -> None:
        with self._lock:
            if self._link and self.urls(project):
                self._link.close()


def _camera_app(project: Project, readings: Readings, access: Access) -> FastAPI:
    app = guarded_app(access, openapi_url=None)

    @app.get("/")
    def page() -> HTMLResponse:
        return HTMLResponse(markup("camera.html"))

    @app.put("/api/scans")
    async def add(request: Request, name: ScanName) -> None:
        await receive_scan(request, name, project, readings)
        readings.start(project)

    return app
