"""FoxPro's DBF tables."""

import shutil
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dbf

from bukva.errors import InputError
from bukva.messages import Message
from bukva.runtime.files import FilePath, guarded_path, unwritable

MAX_TABLE_BYTES = 32 * 2**20  # a million weights
_CODE_PAGE_AT = 29
_CODE_PAGE_MARKS = {"cp866": 0x65, "cp1251": 0xC9}  # FoxPro's own; the library marks cp866 as dBASE does
_END_OF_FILE = b"\x1a"
_PLAIN_NAME = "table.dbf"  # the library takes a path for a pattern, and would open t1.dbf for t[1].dbf


def read_table(path: Path, fields: Sequence[str], encoding: str | None = None) -> list[tuple[Any, ...]]:
    """The `fields` of each record that is not deleted."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(path, Message("classic.too_large", limit=MAX_TABLE_BYTES >> 20))
        with path.open("rb") as stream:
            header = stream.read(32)
        count, start, length = (int.from_bytes(header[a:b], "little") for a, b in ((4, 8), (8, 10), (10, 12)))
        if len(header) < 32 or not length or path.stat().st_size < start + count * length:
            raise InputError(path, Message("classic.not_a_table"))
        with _library_table(path) as table:
            if missing := [
                field for field in fields if field.upper() not in map(str.upper, table.field_names)
            ]:
                raise InputError(
                    path, Message("classic.no_field", field=missing[0], fields=", ".join(fields))
                )
            records = [
                [record[field.lower()] for field in fields] for record in table if not dbf.is_deleted(record)
            ]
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
        cause = (
            Message("classic.wrong_encoding", encoding=encoding)
            if encoding
            else Message("classic.no_code_page")
        )
        raise InputError(path, cause) from error
    except OSError as error:
        raise InputError(path, error) from error
    except Exception as error:  # the library raises many types for a damaged file
        raise InputError(path, Message("classic.unreadable", detail=" ".join(str(error).split()))) from error


@contextmanager
def _library_table(path: Path) -> Iterator[Any]:
    with TemporaryDirectory() as folder:
        copy = shutil.copyfile(path, Path(folder, _PLAIN_NAME))
        with warnings.catch_warnings(action="ignore"):
            table = dbf.Table(str(copy), codepage="cp437", ignore_memos=True)
        with closing(table.open(dbf.READ_ONLY)):
            yield table


def write_table(
    path: FilePath, fields: str, records: Iterable[tuple[Any, ...]], encoding: str = "cp1251"
) -> None:
    """Write a Visual FoxPro table; `fields` is like "Nm C(2); Lttr C(63)"."""
    with guarded_path(path) as temporary, TemporaryDirectory() as folder:
        plain = Path(folder, _PLAIN_NAME)
        try:
            table = dbf.Table(str(plain), fields, dbf_type="vfp", codepage=encoding)
            with closing(table.open(dbf.READ_WRITE)):
                for record in records:
                    table.append(record)
        except (dbf.DbfError, UnicodeError) as error:
            raise unwritable(path, Message("classic.does_not_fit", detail=error)) from error
        data = bytearray(plain.read_bytes())
        data[_CODE_PAGE_AT] = _CODE_PAGE_MARKS[encoding]
        temporary.write_bytes(data + _END_OF_FILE)
