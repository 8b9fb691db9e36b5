"""After the warm-up no job waits for the compiler."""

import importlib
import json
import pkgutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from numba.core.dispatcher import Dispatcher

import bukva
from bukva.api.detecting import detect_form
from bukva.api.warm_up import warming_up
from bukva.cli.main import app
from bukva.runtime.products import HAS_BYTES

EXAMPLES = Path(__file__).parents[2] / "examples"
# Only the building of the bundled model traces glyphs, and only some processors read in bytes.
NOT_NEEDED = ("bukva.datasets.lines.tracing.", *["bukva.learn.rounded."] * (not HAS_BYTES))


def kernels():
    names = (module.name for module in pkgutil.walk_packages(bukva.__path__, "bukva."))
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    return {each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)}


def name_of(kernel):
    return f"{kernel.py_func.__module__}.{kernel.py_func.__name__}"


def signatures():
    return {f"{name_of(kernel)}{signature}" for kernel in kernels() for signature in kernel.signatures}


def never_run():
    """A kernel that another one calls is cached as part of it."""
    called = {name for kernel in kernels() for name in kernel.py_func.__code__.co_names}
    idle = (
        name_of(each) for each in kernels() if not each.signatures and each.py_func.__name__ not in called
    )
    return [name for name in idle if not name.startswith(NOT_NEEDED)]


def do_the_examples(folder):
    for name in ("letter.png", "note.jpg", "inventory.jpg"):
        bukva.read(EXAMPLES / name)
    list(bukva.read_lines([EXAMPLES / "letter.png"], type="surname"))
    forms, exam = EXAMPLES / "forms", EXAMPLES / "exam"
    list(bukva.read_forms(forms / "questionnaire.toml", forms / "questionnaires", jobs=1))
    next(bukva.read_forms(exam / "exam.toml", exam / "scans.pdf", key=exam / "key.xlsx", jobs=1))
    detect_form(sorted((EXAMPLES / "library").iterdir())[:2], folder / "library.toml")


@pytest.fixture(scope="module")
def missed(tmp_path_factory):
    """In a process of its own, as this one has loaded kernels for other tests."""
    return json.loads(subprocess.check_output([sys.executable, __file__, tmp_path_factory.mktemp("warm")]))


def test_every_kernel_is_run(missed):
    assert missed["kernels"] == []


def test_the_examples_need_no_kernel_for_other_types_of_array(missed):
    assert missed["signatures"] == []


def test_the_warm_up_ends_with_its_block():
    with warming_up():
        (child,) = [child for child in psutil.Process().children() if "bukva.api.warm_up" in child.cmdline()]
    assert not child.is_running()


if __name__ == "__main__":
    app(["warm-up"], standalone_mode=False)
    idle, warm = never_run(), signatures()
    do_the_examples(Path(sys.argv[1]))
    print(json.dumps({"kernels": sorted(idle), "signatures": sorted(signatures() - warm)}))
