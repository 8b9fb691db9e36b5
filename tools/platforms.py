"""Tests an installed bukva at each end of what it allows: `python -m tools.platforms [oldest|newest] [--all]`.

oldest: this Python, which must be the oldest allowed, and exactly the lowest version of each dependency.
newest: conda-forge's newest Python, and the newest version of each.
"""

import argparse
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from tools.conda import install_python

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build" / "platforms"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# Between them they call every dependency. The short check has no SciPy, just as a user has none.
SHORT_TESTS = [
    "tests/core/test_compiled.py",
    "tests/core/test_ordinary_files.py",
    "tests/core/test_command_line.py",
    "tests/core/test_pictures.py::test_heic",
    "tests/core/test_progress_bar.py",
    "tests/core/test_whole_job.py",
    "tests/web/test_guard.py",
    "tests/web/test_read_api.py",
]
SHORT_TOOLS = ["httpx", "hypothesis", "psutil", "pytest"]


def lowest_versions() -> list[str]:
    return [re.sub(r">=([^,]+).*", r"==\1", requirement) for requirement in PROJECT["dependencies"]]


def python_for(end: str) -> Path:
    if end == "newest":
        install_python("python", BUILD / "python", BUILD / "packages")
        return BUILD / "python" / "bin" / "python"
    if PROJECT["requires-python"] != ">={}.{}".format(*sys.version_info):
        raise SystemExit(f"run this with the oldest Python of {PROJECT['requires-python']}")
    return Path(sys.executable)


def check(end: str, whole: bool, options: list[str]) -> int:
    """Install one end, and return the exit status of its tests."""
    unwanted = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "BUKVA_NO_SKIPS")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    python, uv = BUILD / end / "bin" / "python", [sys.executable, "-m", "uv", "--quiet"]
    wanted = [".[test]"] if whole else [".", *SHORT_TOOLS]
    afresh = ["--exact", "--upgrade", "--reinstall-package=bukva"]
    pins = lowest_versions() if end == "oldest" else []
    for command in (
        [*uv, "venv", "--allow-existing", "--python", python_for(end), BUILD / end],
        [*uv, "pip", "install", "--python", python, *afresh, *wanted, *pins],
        [python, "-c", "import sys, numba; print('Python', sys.version.split()[0], 'Numba', numba.__version__)"],
    ):  # fmt: skip
        subprocess.run(command, check=True, cwd=ROOT, env=environment)
    tests = [
        python,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *([] if whole else SHORT_TESTS),
        *options,
    ]
    return subprocess.run(tests, cwd=ROOT, env=environment).returncode


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to pytest.")
    parser.add_argument("end", nargs="?", choices=["oldest", "newest"], help="both by default")
    parser.add_argument("--all", action="store_true", help="run every test, not the short check")
    asked, options = parser.parse_known_args()
    sys.exit(
        max(check(end, asked.all, options) for end in ([asked.end] if asked.end else ["oldest", "newest"]))
    )
