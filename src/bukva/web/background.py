"""Reads projects' scans in the background, one project at a time, each in a process of its own.

What is still to be done stands in a file in the project, so a server that was killed takes it up again.
"""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from bukva.api.projects import Project, Workspace
from bukva.messages import Message, from_data
from bukva.runtime.files import FilePath
from bukva.web.language import said

# Empty files in a project: it has something unread, and that is to be read without asking.
_UNREAD, _WANTED = ".unread", ".read"
_PATIENCE = 3  # seconds for a process to store what it has read and end, before it is killed
_WINDOWS_FLAGS = ("BELOW_NORMAL_PRIORITY_CLASS", "CREATE_NEW_PROCESS_GROUP")


class ReadingView(BaseModel):
    state: Literal["idle", "waiting", "reading", "stopped"]
    done: int = 0
    total: int = 0
    error: str = ""


@dataclass
class _Run:
    project: Project
    done: int = 0
    total: int = 0
    is_stale: bool = False  # scans have come since it began
    is_stopping: bool = False
    process: subprocess.Popen[bytes] | None = None
    ended: threading.Event = field(default_factory=threading.Event)


class Readings:
    """Threads may share it. `model` reads for the projects that have not been taught one."""

    def __init__(self, workspace: Workspace, model: FilePath | None = None) -> None:
        self.workspace = workspace
        self._model = model if model in (None, "bundled") else Path(str(model)).absolute()
        self._lock = threading.RLock()
        self._waiting: deque[Project] = deque()
        self._run: _Run | None = None
        self._errors: dict[str, str] = {}

    def resume(self) -> None:
        """Take up what the last server left unfinished."""
        for project in self.workspace.projects():
            if (project.folder / _WANTED).exists():
                self.start(project)

    def note_unread(self, project: Project) -> None:
        with self._lock:
            (project.folder / _UNREAD).touch()
            if run := self._run_of(project):
                run.is_stale = True

    def start(self, project: Project) -> None:
        """Read the project's new scans, and the fields whose readings have expired."""
        if not project.can_be_read():
            return
        with self._lock:
            self.note_unread(project)
            (project.folder / _WANTED).touch()
            self._errors.pop(project.name, None)
            if not self._is_waiting(project):
                self._waiting.append(project)
            self._begin_next()

    def stop(self, project: Project) -> None:
        """Returns once its files are closed."""
        with self._lock:
            (project.folder / _WANTED).unlink(missing_ok=True)
            self._waiting = deque(each for each in self._waiting if each.name != project.name)
            self._errors.pop(project.name, None)
            run = self._run_of(project)
        _end(run)

    @contextmanager
    def paused(self, project: Project) -> Iterator[bool]:
        """Stop for a change to the project, and go on if the change fails. Yields whether it was being read."""
        was_wanted = (project.folder / _WANTED).exists()
        self.stop(project)
        try:
            yield was_wanted
        except BaseException:
            if was_wanted and project.template_file.exists():
                self.start(project)
            raise

    def close(self) -> None:
        """End all reading, and leave it for the next server to resume."""
        with self._lock:
            self._waiting.clear()
            run = self._run
        _end(run)

    def view(self, project: Project) -> ReadingView:
        with self._lock:
            if run := self._run_of(project):
                return ReadingView(state="reading", done=run.done, total=run.total)
            if self._is_waiting(project):
                return ReadingView(state="waiting")
            is_unread = (project.folder / _UNREAD).exists()
            return ReadingView(
                state="stopped" if is_unread else "idle", error=said(self._errors.get(project.name, ""))
            )

    def _run_of(self, project: Project) -> _Run | None:
        return self._run if self._run and self._run.project.name == project.name else None

    def _is_waiting(self, project: Project) -> bool:
        return any(each.name == project.name for each in self._waiting)

    def _begin_next(self) -> None:
        if self._waiting and not self._run:
            self._run = _Run(self._waiting.popleft())
            threading.Thread(target=self._watch, args=[self._run], daemon=True).start()

    def _watch(self, run: _Run) -> None:
        failure: str | None = Message("web.reader_died")
        try:
            failure = self._read(run)
        finally:
            with self._lock, suppress(OSError):  # the folder may have been removed by hand
                self._run = None
                run.ended.set()
                if not (run.is_stopping or self._is_waiting(run.project)):
                    if failure:
                        self._errors[run.project.name] = Message("web.reading_failed", cause=failure)
                    for marker in (_WANTED,) if failure or run.is_stale else (_WANTED, _UNREAD):
                        (run.project.folder / marker).unlink(missing_ok=True)
            with self._lock:
                self._begin_next()

    def _read(self, run: _Run) -> str | None:
        """Run the process to its end, and return why it failed."""
        project = run.project
        arguments = [str(project.folder), str(project.model(self._model) or "bundled")]
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "bukva.web.reading_process", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # Ctrl+C is for the server, which then ends it
            creationflags=sum(getattr(subprocess, flag, 0) for flag in _WINDOWS_FLAGS),
        ) as process:
            run.process, failure = process, None
            for line in process.stdout or ():
                if run.is_stopping:
                    break  # closes the pipe, which tells the process to end
                run.done, run.total, failure = json.loads(line)
        return from_data(failure) or (Message("web.reader_died") if process.returncode else None)


def _end(run: _Run | None) -> None:
    if run:
        run.is_stopping = True
        while not run.ended.wait(_PATIENCE):
            if run.process:
                run.process.kill()
