"""Compiles the kernels before anyone waits for them, by doing a tiny job of each kind."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_NICENESS = 10  # of 19: the user's own work goes first


def warm_up() -> None:
    """Compile whatever is not yet in the cache."""
    from bukva.api.rehearsal import rehearse

    rehearse()


@contextmanager
def warming_up() -> Iterator[None]:
    """Warm up in another process while the block runs, so that this one stays quick to answer."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
    )
    try:
        yield
    finally:
        process.terminate()
        process.wait()


if __name__ == "__main__":
    import signal

    from bukva.runtime.parallel import use_one_core

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that its temporary folder is removed
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    use_one_core()
    warm_up()
