"""`bukva read` as a whole process: start-up, a folder of small files, and the size of an installation."""

import compileall
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.harness import BUKVA, SHARED, Row, pictures_of, report, run
from bukva.runtime.parallel import cores

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "letter.png"
FILES = 10_000


def start_up() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        yield Row(
            "the first `bukva read` after installation",
            str(run("env", f"NUMBA_CACHE_DIR={cache}", BUKVA, "read", EXAMPLE)),
        )
    imports = run(sys.executable, "-c", "import numba, cv2", repeats=7)
    for work, arguments, target in (
        ("`bukva read` on one glyph", ("read", EXAMPLE), "0.5x"),
        ("`bukva --help`", ("--help",), "2x"),
    ):
        ours = run(BUKVA, *arguments, repeats=7)
        yield Row(work, str(ours), f"`import numba, cv2`: {imports}", imports.seconds / ours.seconds, target)


def folder() -> Iterator[Row]:
    pictures = pictures_of(SHARED / "train" / "comnist.zip")[0]
    with tempfile.TemporaryDirectory() as name:
        paths = [
            Path(name, "many" if number >= FILES // 10 else "many/few", f"{number}.png")
            for number in range(FILES)
        ]
        paths[0].parent.mkdir(parents=True)
        for path, picture in zip(paths, pictures, strict=False):
            Image.fromarray(picture).save(path)
        for core in range(cores()):  # Tesseract is fastest as one single-threaded process a core
            Path(name, f"{core}.list").write_text("\n".join(map(str, paths[core :: cores()])))
        each = f"tesseract $list - -l rus --psm 10 -c tessedit_do_invert=0 > {os.devnull} 2>&1"
        peer = run(
            "sh", "-c", f'export OMP_THREAD_LIMIT=1; for list in "$0"/*.list; do {each} & done; wait', name
        )
        ours = run(BUKVA, "read", Path(name, "many"), repeats=2)
        yield Row(
            "`bukva read` on 10,000 PNG files of 96x96",
            str(ours),
            f"Tesseract: {peer}",
            peer.seconds / ours.seconds,
            "6x",
        )
        yield Row("the same on 1,000", str(run(BUKVA, "read", paths[0].parent, repeats=2)))


def installation() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        run(sys.executable, "-m", "venv", "--without-pip", name)
        run(sys.executable, "-m", "pip", "--python", Path(name, "bin", "python"), "install", ROOT)
        size = sum(file.lstat().st_size for file in Path(name, "lib").rglob("*") if file.is_file())
        yield Row(
            "an installation by pip, with its bytecode",
            f"{size / 1e6:.0f} MB, or {size / 2**20:.0f} MiB",
            target="600 MB",
        )


def measure() -> Iterator[Row]:
    compileall.compile_dir(ROOT / "src", quiet=1)  # as pip does for users
    yield from start_up()
    yield from folder()
    if cores() > 1:
        yield from installation()


if __name__ == "__main__":
    report(measure())
