"""A template as an editor holds it, and back into TOML with its comments and spelling as they were."""

import re
import tomllib
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, Item, Table

from bukva.errors import UsageError
from bukva.messages import Message
from bukva.runtime.settings import parse_toml

Keys = dict[str, Any]


@dataclass(frozen=True)
class DraftEntry:
    """One `[[field]]`. `origin` is its index in the draft's `base`, or None if it is new."""

    origin: int | None
    keys: Keys


@dataclass(frozen=True)
class Draft:
    """`base` is the TOML that was opened; `settings` are the keys that stand before the fields."""

    base: str
    settings: Keys
    entries: list[DraftEntry]


def draft_of(text: str, name: str) -> Draft:
    """Any TOML whose `field` is a list of tables, so that a faulty template can be opened and mended."""
    settings = parse_toml(text, Keys, name)
    fields = settings.pop("field", [])
    if not (isinstance(fields, list) and all(isinstance(keys, dict) for keys in fields)):
        raise UsageError(Message("projects.not_a_template", name=name))
    return Draft(text, settings, [DraftEntry(origin, keys) for origin, keys in enumerate(fields)])


def with_files(draft: Draft, rename: Callable[[str], str]) -> Draft:
    """The draft with other names for its blank and its word lists."""

    def renamed(keys: Keys, key: str) -> Keys:
        if isinstance(named := keys.get(key), str):
            return keys | {key: rename(named)}
        if key == "background" and isinstance(named, list):
            return keys | {key: [rename(str(name)) for name in named]}
        return keys

    entries = [replace(entry, keys=renamed(entry.keys, "one_of")) for entry in draft.entries]
    return Draft(draft.base, renamed(draft.settings, "background"), entries)


def text_of(draft: Draft) -> str:
    """The TOML. Only what differs from `base` is written anew."""
    before = draft_of(draft.base, "base")
    origins = [entry.origin for entry in draft.entries if entry.origin is not None]
    if origins != sorted(set(origins).intersection(range(len(before.entries)))) or "field" in draft.settings:
        raise UsageError(Message("projects.bad_draft"))
    if draft == before:
        return draft.base
    try:
        added = {key: value for key, value in draft.settings.items() if key not in before.settings}
        document = tomlkit.parse(_with_settings(draft.base, added))
        _update(document, before.settings | added, draft.settings)
        if isinstance(fields := document.get("field"), Array):
            _rewrite_inline(fields, before, draft)
        else:
            document["field"] = _rewritten(list(fields or ()), before, draft)
        text = tomlkit.dumps(document)
        tomllib.loads(text)
    except (TOMLKitError, TypeError, ValueError, RecursionError) as error:
        raise UsageError(Message("projects.bad_draft")) from error
    return text


def _with_settings(text: str, added: Keys) -> str:
    """The TOML with more settings. tomlkit would put them between the first field and its comment."""
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []
    head = takewhile(lambda line: not re.match(r"\s*(\[\[\s*field|field\s*=)", line), lines)
    end = max((number for number, line in enumerate(head, 1) if line.strip()[:1] not in ("", "#")), default=0)
    return "".join([*lines[:end], tomlkit.dumps(added), *lines[end:]])


def _update(table: MutableMapping[str, Any], old: Keys, new: Keys) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if key not in old or old[key] != value:
            table[key] = value


def _rewrite_inline(fields: Array, before: Draft, draft: Draft) -> None:
    kept = {entry.origin for entry in draft.entries}
    for origin in reversed(range(len(fields))):
        if origin not in kept:
            del fields[origin]
    for index, entry in enumerate(draft.entries):
        if entry.origin is None:
            _update(table := tomlkit.inline_table(), {}, entry.keys)
            fields.insert(index, table)
        else:
            _update(fields[index], before.entries[entry.origin].keys, entry.keys)


def _rewritten(tables: list[Table], before: Draft, draft: Draft) -> Item:
    # To tomlkit the comments above a table are the end of the one before, which may be deleted or added to.
    above: list[list[Item]] = [[], *map(_cut_ending, tables)]
    written: list[Table] = []
    passed = 0
    waiting: list[Item] = []  # comments that have no table before them any more

    def put_comments(until: int) -> None:
        nonlocal passed
        waiting.extend(item for items in above[passed:until] for item in items)
        passed = until
        if written:
            written[-1].value.body.extend((None, item) for item in waiting)
            waiting.clear()

    for entry in draft.entries:
        if entry.origin is None:
            _update(table := tomlkit.table(), {}, entry.keys)
            table.trivia.indent = "\n"
        else:
            _update(table := tables[entry.origin], before.entries[entry.origin].keys, entry.keys)
            put_comments(entry.origin + 1)
            table.trivia.indent = (
                "".join(item.as_string() for item in waiting).lstrip("\n") + table.trivia.indent
            )
            waiting.clear()
        written.append(table)
    put_comments(len(above))
    return tomlkit.items.AoT(written, parsed=True)


def _cut_ending(table: Table) -> list[Item]:
    """Remove and return the comments and empty lines after a table's last key."""
    body, ending = table.value.body, []
    while body and body[-1][0] is None:
        ending.append(body.pop()[1])
    return ending[::-1]
