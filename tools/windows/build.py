"""Builds dist/bukva-VERSION-windows.zip, on any system: `python -m tools.windows.build`."""

import compileall
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path
from py_compile import PycInvalidationMode

from rattler import RepoDataRecord

from tools.conda import install_python
from tools.platforms import PROJECT, ROOT

HERE, BUILD = Path(__file__).parent, ROOT / "build" / "windows"
ZIP = ROOT / "dist" / f"bukva-{PROJECT['version']}-windows.zip"
PYTHON = "3.11"  # later ones do not run under Wine 8, where the zip is tried
# Headers, debugging symbols, tests, Tk and video.
UNUSED = """
    CACHEDIR.TAG conda-meta etc include libs Library Scripts Tools share **/*.pdb **/__pycache__
    DLLs/_test* DLLs/_tkinter* DLLs/t[ck]*.dll Lib/ensurepip Lib/idlelib Lib/lib2to3 Lib/test Lib/tkinter
    Lib/turtledemo Lib/site-packages/bin Lib/site-packages/**/tests Lib/site-packages/cv2/*ffmpeg*
    Lib/site-packages/*.dist-info/direct_url.json
""".split()  # noqa: SIM905
_LICENCE = re.compile("licen[cs]e|copying|notice", re.IGNORECASE)


def build() -> Path:
    folder = BUILD / "bukva"
    python, site = folder / "python", folder / "python" / "Lib" / "site-packages"
    shutil.rmtree(folder, ignore_errors=True)
    records = install_python(f"python={PYTHON}", python, BUILD / "packages", "win-64")
    platform = ["--python-platform=x86_64-pc-windows-msvc", f"--python-version={PYTHON}"]
    install = ["pip", "install", "--quiet", "--python", sys.executable, "--target", site, *platform]
    subprocess.run([sys.executable, "-m", "uv", *install, "--reinstall-package=bukva", ROOT], check=True)
    for library in (python / "Library" / "bin").glob("*.dll"):  # beside their modules, they need no PATH
        if not (python / library.name).exists():
            library.replace(python / "DLLs" / library.name)
    # With this file Python ignores the registry, the environment and any other Python's packages.
    write_text(python / f"python{PYTHON.replace('.', '')}._pth", "Lib\nDLLs\nLib\\site-packages\n", "ascii")
    for unused in [path for pattern in UNUSED for path in python.glob(pattern)]:
        shutil.rmtree(unused) if unused.is_dir() else unused.unlink(missing_ok=True)
    if sys.version.startswith(PYTHON):  # otherwise the first start compiles them
        # Unpacking changes the files' times, so the bytecode must not depend on them.
        unchecked = PycInvalidationMode.UNCHECKED_HASH
        compileall.compile_dir(python / "Lib", quiet=2, stripdir=str(folder), invalidation_mode=unchecked)
    write_licences(folder / "licences", [*conda_parts(records), *wheel_parts(site)])
    write_text(folder / "bukva.cmd", (HERE / "bukva.cmd").read_text("utf-8"), "utf-8")
    write_text(folder / "README.txt", (HERE / "README.txt").read_text("utf-8"), "utf-8-sig")
    return Path(shutil.make_archive(str(ZIP.with_suffix("")), "zip", BUILD, folder.name))


def write_text(path: Path, text: str, encoding: str) -> None:
    path.write_text(text, encoding, newline="\r\n")


Part = tuple[str, str, dict[str, Path]]  # its name and version, its licence's name, and the texts by name


def conda_parts(records: list[RepoDataRecord]) -> Iterator[Part]:
    for record in records:
        name = f"{record.name.normalized}-{record.version}"
        texts = BUILD / "packages" / f"{name}-{record.build}" / "info" / "licenses"
        yield name, record.license or "", {str(text.relative_to(texts)): text for text in texts.rglob("*")}


def wheel_parts(site: Path) -> Iterator[Part]:
    for wheel in distributions(path=[str(site)]):
        about = wheel.metadata
        classifiers = [line for line in about.get_all("Classifier", []) if line.startswith("License")]
        stated = about.get("License-Expression") or ", ".join(line.split(" :: ")[-1] for line in classifiers)
        texts = {
            re.sub(r"^.*\.dist-info/(licenses/)?", "", str(file)): site / file
            for file in wheel.files or []
            if _LICENCE.search(str(file)) and file.suffix not in (".py", ".pyc", ".pyi")
        }
        yield f"{wheel.name}-{wheel.version}", stated or about.get("License", "").partition("\n")[0], texts


def write_licences(folder: Path, parts: list[Part]) -> None:
    """Copy each part's licences, and list them."""
    for name, _, texts in parts:
        for place, text in texts.items():
            if text.is_file():
                (folder / name / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(text, folder / name / place)
    lines = sorted((f"{name}: {licence or 'see its folder'}" for name, licence, _ in parts), key=str.lower)
    note = (
        "Each part keeps its own licence, whose text is in the folder of its name.\n"
        "pillow_heif holds libheif and libde265 (LGPL 3) and x265 (GPL 2).\n"
        "Its LICENSES_bundled.txt links to their sources.\n"
    )
    write_text(folder / "INDEX.txt", "\n".join([note, *lines, ""]), "utf-8")


if __name__ == "__main__":
    built = build()
    print(f"{built}: {built.stat().st_size / 1e6:.0f} MB")
