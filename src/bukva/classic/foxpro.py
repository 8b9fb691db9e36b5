"""FoxPro's DBF tables."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import dbf

from bukva.errors import InputError
from bukva.runtime.files import FilePath, atomic_path

MAX_TABLE_BYTES = 32 * 2**20  # a million weights
_CODE_PAGE_AT = 29


def read_table(path: Path, fields: Sequence[str], encoding: str | None = None) -> list[tuple[Any, ...]]:
    """The `fields` of each record that is not deleted."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(path, f"larger than the limit of {MAX_TABLE_BYTES >> 20} MB for a table")
        with path.open("rb") as stream:
            header = stream.read(32)
        count, start, length = (int.from_bytes(header[a:b], "little") for a, b in ((4, 8), (8, 10), (10, 12)))
        if len(header) < 32 or not length or path.stat().st_size < start + count * length:
            raise InputError(path, "not a DBF table, or truncated")
        with warnings.catch_warnings(action="ignore"):
            table = dbf.Table(str(path), codepage="cp437", ignore_memos=True).open(dbf.READ_ONLY)
        try:
            if missing := [
                field for field in fields if field.upper() not in map(str.upper, table.field_names)
            ]:
                raise InputError(path, f"has no field {missing[0]}; expected {', '.join(fields)}")
            records = [
                [record[field.lower()] for field in fields] for record in table if not dbf.is_deleted(record)
            ]
        finally:
            table.close()
        # cp437 maps every byte, so the text can be decoded again as the file or the user says.
        code_page = encoding or dbf.tables.code_pages.get(header[_CODE_PAGE_AT], (None,))[0] or "ascii"
        return [
            tuple(
                value.encode("cp437").decode(code_page).strip() if isinstance(value, str) else value
                for value in record
            )
            for record in records
        ]
    except InputError:
        raise
    except UnicodeDecodeError as error:
        cause = f"not {encoding} text" if encoding else "names no code page; give --encoding cp1251 or cp866"
        raise InputError(path, cause) from error
    except OSError as error:
        raise InputError(path, error) from error
    except Exception as error:  # the library raises many types for a damaged file
        raise InputError(path, f"not a readable DBF table: {error}") from error


def write_table(
    path: FilePath, fields: str, records: Iterable[tuple[Any, ...]], encoding: str = "cp1251"
) -> None:
    """Write a Visual FoxPro table; `fields` is like "Nm C(2); Lttr C(63)"."""
    with atomic_path(path) as temporary:
        try:
            table = dbf.Table(str(temporary), fields, dbf_type="vfp", codepage=encoding).open(dbf.READ_WRITE)
            try:
                for record in records:
                    table.append(record)
            finally:
                table.close()
        except (dbf.DbfError, UnicodeError) as error:
            raise InputError(path, f"cannot be written: {error}") from error
