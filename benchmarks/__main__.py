"""The whole comparison: `python -m benchmarks [NAME...]` installs the peers and prints a table for each benchmark.

It needs Debian or Ubuntu, ../shared/data, an otherwise idle machine and about two hours.
"""

import os
import subprocess
import sys

from benchmarks.harness import PEERS
from tools.fonts import HELD_OUT

TIMED = ("glyphs", "networks", "mnist", "programs", "pages", "lines", "tables")  # on one core, then on two
# These do not depend on the cores, or vary them themselves.
ONCE = ("accuracy", "fields", "forms", "scans", "marks", "exams", "batches", "web", "pools")
SYSTEM_PEERS = ("tesseract-ocr", "tesseract-ocr-rus", "libfann-dev", "time", *HELD_OUT)
PYTHON_PEERS = ("torch==2.13.0", "onnx", "onnxruntime", "scikit-learn", "httpx", "rapidocr", "loky")


def install_peers() -> None:
    def call(*command: object) -> None:
        subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)

    if subprocess.run(["dpkg", "--status", *SYSTEM_PEERS], capture_output=True).returncode:
        sudo = ["sudo"] if os.geteuid() else []
        call(*sudo, "apt-get", "update")
        call(*sudo, "apt-get", "install", "-y", "--no-install-recommends", *SYSTEM_PEERS)
    call(sys.executable, "-m", "pip", "install", "--quiet", *PYTHON_PEERS)
    call(sys.executable, "-m", "venv", PEERS / "opencv4")  # OpenCV 5 has no ANN_MLP
    call(PEERS / "opencv4" / "bin" / "pip", "install", "--quiet", "opencv-python-headless<5")


def main() -> None:
    names = sys.argv[1:] or TIMED + ONCE
    if unknown := set(names) - {*TIMED, *ONCE}:
        raise SystemExit(f"no benchmark {unknown.pop()}; there are {', '.join(TIMED + ONCE)}")
    install_peers()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    available = sorted(os.sched_getaffinity(0))
    for name in names:
        for count in (1, 2) if name in TIMED else (2,):
            print(f"\n## {name}, {'one core' if count == 1 else 'two cores'}\n", flush=True)
            cores = ",".join(map(str, available[:count]))
            subprocess.run(
                ["taskset", "-c", cores, sys.executable, "-m", f"benchmarks.{name}"],
                env=environment,
                check=True,
            )


if __name__ == "__main__":
    main()
