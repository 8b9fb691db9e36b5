"""The process that reads one project's scans: `python -m bukva.web.reading_process FOLDER MODEL`.

It prints [done, total, failure] a few times a second, and ends when nobody takes that any more.
"""

import json
import os
import sys
import threading
import time
from typing import TYPE_CHECKING

from bukva.errors import BukvaError
from bukva.messages import to_data

if TYPE_CHECKING:
    from bukva.forms.run import Progress

_BEAT = 0.25  # seconds between reports
_PATIENCE = 2  # seconds to store what has been read, once it is told to end
_NICENESS = 10  # of 19: the reviewer's requests go first


class _Reporter:
    def __init__(self) -> None:
        self.done = self.total = 0
        self.failure = ""
        self.stop = threading.Event()
        self._pipe = os.dup(1)
        os.dup2(2, 1)  # so that nothing a library prints gets among the reports

    def note(self, progress: "Progress") -> None:
        self.done, self.total = progress.read + progress.stored, progress.total

    def report(self) -> None:
        try:
            os.write(self._pipe, json.dumps([self.done, self.total, to_data(self.failure)]).encode() + b"\n")
        except OSError:
            self.stop.set()

    def keep_reporting(self) -> None:
        while not self.stop.wait(_BEAT):
            self.report()
        time.sleep(_PATIENCE)
        os._exit(1)


def main(folder: str, model: str) -> None:
    reporter = _Reporter()
    threading.Thread(target=reporter.keep_reporting, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    from bukva.api.projects import Project

    try:
        Project(folder).read(model, reporter.note, reporter.stop)
    except BukvaError as error:
        reporter.failure = error.message
    reporter.report()


if __name__ == "__main__":
    main(*sys.argv[1:])
