"""`bukva serve` in a process of its own, for tests and benchmarks."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress


class Server:
    """Listens on a free port of loopback, at `url`, until killed or its `with` block ends.

    Its workspace is an empty temporary folder, unless the options name another.
    """

    def __init__(self, *options: object) -> None:
        self._workspace = tempfile.TemporaryDirectory()
        command = [sys.executable, "-m", "bukva", "serve", "--port", "0", "--workspace", self._workspace.name]
        self.process = subprocess.Popen(
            [*command, *map(str, options)], stderr=subprocess.PIPE, encoding="utf-8", process_group=0
        )
        said = ""
        for line in self.process.stderr:
            if found := re.search(r"http://\S+:([0-9]+)/", line):
                self.url, self.port = found[0], int(found[1])
                return
            said += line
        raise RuntimeError(f"the server did not start: {said}")

    def kill(self) -> None:
        """With the process that warms it up. One that is reading scans has to notice by itself."""
        if not self.process.stderr.closed:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stderr.close()
        self._workspace.cleanup()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
