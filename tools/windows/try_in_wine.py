"""Does a user's whole job with the built zip, under Wine: `python -m tools.windows.try_in_wine`."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

import httpx
import openpyxl

from tools.platforms import ROOT
from tools.windows.build import ZIP

PATIENCE = 900  # seconds for any one step, compiling included
# Wine 8 lacks this library, from which Rust's standard library, and so pydantic, takes random bytes.
RANDOM_LIBRARY = "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def prepare_wine(folder: Path) -> None:
    """A Windows of its own, whose browser only notes the address that it is given."""
    (folder / "xdg-open").write_text(
        f'#!/bin/sh\nprintf %s "$1" > "{folder}/a" && mv "{folder}/a" "{folder}/address"\n'
    )
    (folder / "xdg-open").chmod(0o755)
    os.environ.update(
        PATH=f"{folder}:{os.environ['PATH']}",
        LC_ALL="C.UTF-8",
        WINEPREFIX=str(folder / "wine"),
        WINEDEBUG="-all",
        WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe=",
    )
    subprocess.run(["wine", "winecfg", "-v", "win10"], check=True, stderr=DEVNULL)
    (folder / "random.def").write_text(RANDOM_LIBRARY)
    library = folder / "wine/drive_c/windows/system32/bcryptprimitives.dll"
    subprocess.run(["x86_64-w64-mingw32-gcc", "-shared", folder / "random.def", "-o", library], check=True)


def launch(program: Path, *arguments: str) -> subprocess.Popen:
    """Start the launcher in its own folder, as a double click does. Python under Wine needs pipes for output."""
    command = ["wine", "cmd", "/c", "bukva.cmd", *arguments]
    process = subprocess.Popen(
        command, cwd=program, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, errors="replace"
    )
    threading.Thread(target=sys.stdout.writelines, args=[process.stdout], daemon=True).start()
    return process


def wait_for(step: str, is_done: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not is_done():
        expect(time.monotonic() < deadline, f"{step} took too long")
        time.sleep(1)
    print(step, flush=True)


def expect(holds: object, otherwise: object) -> None:
    if not holds:
        raise SystemExit(f"failed: {otherwise}")


def use_the_page(address: str) -> None:
    def call(method: str, path: str, **options: object) -> httpx.Response:
        answer = httpx.request(method, address + path, timeout=PATIENCE, trust_env=False, **options)
        expect(answer.is_success, f"{method} {path}: {answer.text}")
        return answer

    def has_read() -> bool:
        reading = call("GET", project).json()["reading"]
        expect(reading["state"] != "stopped", reading)
        return reading["state"] == "idle"

    expect("<script" in call("GET", "").text, "the page has no script")
    project = (
        "api/projects/" + call("POST", "api/projects", json={"name": "7 А", "example": True}).json()["name"]
    )
    wait_for("the example is read", has_read)
    counts = call("GET", project).json()["counts"]
    expect(counts["forms"] and not counts["failed"], counts)
    field = call("GET", f"{project}/batch/forms/1").json()["fields"][0]
    call(
        "PUT",
        f"{project}/batch/fields/{field['id']}",
        json={"revision": field["revision"], "value": "ЁЛКИНА"},
    )
    book = openpyxl.load_workbook(io.BytesIO(call("GET", f"{project}/batch/table.xlsx").content))
    expect(any("ЁЛКИНА" in row for row in book.worksheets[0].values), "the workbook lacks the correction")
    print(f"a field is corrected, and the workbook holds it: {counts}")
    call("PATCH", project, json={"name": "7 Б"})
    call("DELETE", "api/projects/7 Б")
    expect(not call("GET", "api/projects").json()["projects"], "the project is still there")
    print("the project is renamed and deleted")


def use_the_command_line(program: Path) -> None:
    shutil.copy(ROOT / "examples" / "letter.png", program / "скан[1].png")
    shutil.copy(ROOT / "examples" / "note.jpg", program / "скан1.png")
    for _ in range(2):
        expect(launch(program, "read", "скан[1].png", "-o", "итог.txt").wait() == 0, "`read` has failed")
    texts = [file.read_text("utf-8").strip() for file in program.glob("итог*")]
    expect(list(map(len, texts)) == [1], f"one file with one letter was expected, not {texts}")
    print(f"the command line reads {texts[0]}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare_wine(folder)
        program = folder / "wine/drive_c/Мои программы (новые)/bukva"
        shutil.unpack_archive(ZIP, program.parent)
        server = launch(program)
        try:
            wait_for(
                "the launcher has acted", lambda: (folder / "address").exists() or server.poll() is not None
            )
            expect((folder / "address").exists(), "the launcher has ended, and no browser has opened")
            use_the_page((folder / "address").read_text())
            use_the_command_line(program)
        finally:
            subprocess.run(["wineserver", "-k"])  # ends the programs of this WINEPREFIX only
            server.wait()


if __name__ == "__main__":
    main()
