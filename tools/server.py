"""`bukva serve` in a process of its own, for tests and benchmarks."""

import re
import subprocess
import sys


class Server:
    """Listens on a free port of loopback, at `url`, until killed or its `with` block ends."""

    def __init__(self, *options: object) -> None:
        command = [sys.executable, "-m", "bukva", "serve", "--port", "0", *map(str, options)]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8")
        said = ""
        for line in self.process.stderr:
            if found := re.search(r"http://\S+:([0-9]+)/", line):
                self.url, self.port = found[0], int(found[1])
                return
            said += line
        raise RuntimeError(f"the server did not start: {said}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.process.stderr.close()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
