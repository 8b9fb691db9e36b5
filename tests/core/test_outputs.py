"""No command destroys what a user made."""

import os
from pathlib import Path

import pytest

from bukva import InputError, UsageError
from bukva.runtime import announce
from bukva.runtime.files import check_apart, guarded_path


def write(path, text):
    with guarded_path(path) as temporary:
        temporary.write_text(text)


def contents(folder):
    return sorted(file.read_text() for file in folder.iterdir())


def test_running_again_replaces_the_table(tmp_path):
    for text in ("first", "second", "third"):
        write(tmp_path / "table.csv", text)
    assert contents(tmp_path) == ["third"]


def test_a_foreign_or_edited_table_is_kept_and_named(tmp_path, monkeypatch):
    told, table = [], tmp_path / "table.csv"
    monkeypatch.setattr(announce, "listener", told.append)
    table.write_text("foreign")
    write(table, "first")
    with guarded_path(table) as temporary:
        table.write_text("edited during the run")
        temporary.write_text("second")
    assert table.read_text() == "second"
    assert [(tmp_path / message.values["kept"]).read_text() for message in told] == [
        "foreign",
        "edited during the run",
    ]


def test_a_failed_run_changes_nothing(tmp_path):
    (tmp_path / "table.csv").write_text("mine")
    with pytest.raises(ZeroDivisionError), guarded_path(tmp_path / "table.csv") as temporary:
        temporary.write_text(str(1 / 0))
    assert contents(tmp_path) == ["mine"]


def test_the_result_survives_a_table_that_is_open_in_excel(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    write(tmp_path / "table.csv", "old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match=r"the result is in table \(2"):
        write(tmp_path / "table.csv", "new")
    assert contents(tmp_path) == ["new", "old"]


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    with pytest.raises(InputError, match="not an ordinary file"):
        write(tmp_path / "pipe.csv", "rows")


def test_an_input_is_known_under_any_name(tmp_path):
    words = tmp_path / "words.csv"
    words.touch()
    (tmp_path / "soft.csv").symlink_to(words)
    (tmp_path / "hard.csv").hardlink_to(words)
    for output in ("words.csv", "soft.csv", "hard.csv", f"../{tmp_path.name}/new.db"):
        with pytest.raises(UsageError, match="is an input"):
            check_apart(tmp_path / output, [None, words, tmp_path / "new.db"])
    check_apart(tmp_path / "table.csv", [words, tmp_path, "a\0b"])
